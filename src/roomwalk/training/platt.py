"""Platt scaling (Platt, 1999), which turns a network's log-odds into calibrated ones."""

import numpy as np
from scipy.optimize import minimize

from roomwalk.arrays import Floats


def platt_scaling(log_odds: Floats, labels: Floats, weights: Floats) -> Floats:
    """The slope and offset of a logistic regression on one input."""

    def loss(line: np.ndarray) -> float:
        fitted = line[0] * log_odds + line[1]
        return float(np.average(np.logaddexp(0, fitted) - labels * fitted, weights=weights))

    return np.asarray(minimize(loss, [1.0, 0.0]).x, np.float32)
