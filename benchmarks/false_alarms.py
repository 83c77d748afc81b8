"""How often the paired test of `roomwalk compare` finds a difference, true or not.

    python benchmarks/false_alarms.py [--trials N]

Two simulated agents follow three instructions on each path. A path is hard or easy for both, and
also suits one better than the other, which is what ties its three instructions together.
"""

import argparse

import numpy as np
from scipy.stats import ttest_rel

from roomwalk.evaluation.statistics import paired_difference

INSTRUCTIONS = 3
USUAL_LOG_ODDS = -1.5  # An SR of about 28.
SPREAD = 1.5


def alarm_rates(paths: int, trials: int, gain: float, seed: int) -> tuple[float, float]:
    """Ours, and that of a t-test that ignores paths. `gain` adds to the second's log odds."""
    rng = np.random.default_rng(seed)
    ease = rng.normal(USUAL_LOG_ODDS, SPREAD, (trials, 1, paths, 1))
    affinity = rng.normal(0, SPREAD, (trials, 2, paths, 1)) + np.reshape([0, gain], (2, 1, 1))
    luck = rng.logistic(size=(trials, 2, paths, INSTRUCTIONS))
    successes = 100.0 * (ease + affinity + luck > 0).reshape(trials, 2, -1)
    path_of = np.repeat(range(paths), INSTRUCTIONS).tolist()
    ours = [not paired_difference(*pair.tolist(), path_of).within_noise for pair in successes]
    naive = ttest_rel(successes[:, 0], successes[:, 1], axis=1).pvalue < 0.05
    return float(np.mean(ours)), float(np.mean(naive))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--trials", type=int, default=5000)
    trials = parser.parse_args().trials
    print(f"False alarms in {trials:,} trials with no true difference")
    print("Paths  Episodes  roomwalk  Ignoring paths")
    for paths in (12, 34, 100, 783):
        ours, naive = alarm_rates(paths, trials, gain=0.0, seed=paths)
        print(f"{paths:5}  {paths * INSTRUCTIONS:8}  {ours:8.1%}  {naive:14.1%}")


if __name__ == "__main__":
    main()
