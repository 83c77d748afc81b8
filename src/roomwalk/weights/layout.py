"""The names, shapes and first values of a network's weights."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from roomwalk.arrays import Floats, Lstm


class Parameter(NamedTuple):
    """An array of weights. Before training, its values are uniform within `centre` ± `spread`."""

    shape: tuple[int, ...]
    spread: float = 0.0
    centre: float = 0.0


Layout = dict[str, Parameter]
"""By name. The names are keys in users' weight files."""


def initial_weights(layout: Layout, seed: int) -> dict[str, Floats]:
    rng = np.random.default_rng(seed % 2**64)
    return {
        name: rng.uniform(centre - spread, centre + spread, shape).astype(np.float32)
        for name, (shape, spread, centre) in layout.items()
    }


def checked_weights(layout: Layout, weights: Mapping[str, Floats]) -> dict[str, Floats]:
    """The weights in the layout's order, or a `ValueError` if they do not fit it."""
    for name in sorted({*layout, *weights}):
        if name not in layout or name not in weights or weights[name].shape != layout[name].shape:
            raise ValueError(f"{name} does not fit the network")
    return {name: weights[name] for name in layout}


def linear_layout(name: str, inputs: int, outputs: int) -> Layout:
    return {
        f"{name}.weight": Parameter((outputs, inputs), inputs**-0.5),
        f"{name}.bias": Parameter((outputs,), inputs**-0.5),
    }


def lstm_layout(name: str, inputs: int, outputs: int) -> Layout:
    gates = 4 * outputs
    shapes = Lstm((gates, inputs), (gates, outputs), (gates,), (gates,))
    return {
        f"{name}.{part}": Parameter(shape, outputs**-0.5)
        for part, shape in shapes._asdict().items()
    }
