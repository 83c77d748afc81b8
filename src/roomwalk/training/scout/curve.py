"""The learning-curve plot."""

from collections.abc import Sequence
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from roomwalk.training.scout.trainer import Epoch


def plot_curve(history: Sequence[Epoch], path: Path) -> None:
    was_measured = history[0].sr is not None
    figure = Figure(figsize=(8 if was_measured else 4.5, 3), layout="constrained")
    panels = figure.subplots(1, 1 + was_measured, squeeze=False)[0]
    numbers = range(1, len(history) + 1)
    panels[0].plot(numbers, [each.loss for each in history], marker=".")
    panels[0].set_title("Training loss (it explores from epoch 2)", fontsize=10)
    if was_measured:
        panels[1].plot(numbers, [each.sr for each in history], marker="o", markersize=4, label="SR")
        panels[1].plot(
            numbers, [each.spl for each in history], marker="s", markersize=4, label="SPL"
        )
        panels[1].set_title("Held-out buildings (%)", fontsize=10)
        panels[1].legend(frameon=False)
    for panel in panels:
        panel.set_xlabel("Epoch")
        panel.xaxis.set_major_locator(MaxNLocator(integer=True))
        panel.spines[["top", "right"]].set_visible(False)
        panel.grid(alpha=0.3)
    figure.savefig(path, dpi=110)
