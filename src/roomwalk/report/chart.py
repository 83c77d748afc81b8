"""A bar chart of a benchmark's main metrics, a panel for each."""

import textwrap
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from roomwalk.errors import InputError
from roomwalk.evaluation.statistics import Scores
from roomwalk.report.naming import leading_first, metric_titles, printable
from roomwalk.storage import check_output, writing_output

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_PANELS = ("sr", "spl", "osr")
_COMMAND = "compare or sweep"
_SUFFIXES = (".png", ".svg", ".pdf")
_BLUE, _GREY, _INK = "#4a78e0", "#7b8494", "#171c26"
_STYLE: dict[Any, object] = {
    "text.parse_math": False,  # A `$` in a name is a dollar.
    "text.usetex": False,
    "font.size": 9,
    "pdf.fonttype": 42,  # Publishers refuse the default, Type 3.
    "svg.fonttype": "none",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#aab2c0",
    "axes.axisbelow": True,
    "hatch.linewidth": 0.6,
}


@dataclass(frozen=True)
class Bars:
    name: str
    scores: Scores | None
    paper: Mapping[str, float] = field(default_factory=dict)


def check_chart_file(file: Path) -> None:
    if file.suffix.lower() not in _SUFFIXES:
        raise InputError(f"{file}: is not a chart's name. End it in {' or '.join(_SUFFIXES)}.")
    check_output(file, _COMMAND)


@contextmanager
def drawing(file: Path, command: str, width: float, height: float) -> Iterator["Figure"]:
    """A figure of that many inches, saved for `command` when it is drawn."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    with rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield (figure := Figure(figsize=(width, height), layout="constrained"))
        with writing_output(file, command) as scratch:
            figure.savefig(scratch, format=file.suffix[1:].lower(), dpi=200)


def draw_chart(file: Path, title: str, rows: Sequence[Bars]) -> Path:
    check_chart_file(file)
    from matplotlib.patches import Patch

    has_paper = any(row.paper for row in rows)
    leading = next((row.scores.leading_metrics for row in rows if row.scores), ())
    metrics = leading_first(leading, _PANELS)[: len(_PANELS)]
    # Never cut short: a name ends in its marks.
    names = [textwrap.fill(printable(row.name), 36) for row in rows]
    lines = max(name.count("\n") + 1 for name in names)
    with drawing(
        file, _COMMAND, 10, 1.3 + len(rows) * max(0.6 if has_paper else 0.45, 0.16 * lines)
    ) as figure:
        panels = figure.subplots(1, len(_PANELS), sharex=True, sharey=True)
        for axes, metric in zip(panels, metrics, strict=True):
            _draw_panel(axes, metric, rows, has_paper)
        panels[0].set_xticks([tick for tick in panels[0].get_xticks()[:-1] if 0 <= tick <= 100])
        panels[0].set_yticks(range(len(rows)), names)
        panels[0].set_ylim(len(rows) - 0.45, -0.55)
        figure.suptitle(textwrap.fill(printable(title), 110), fontweight="bold", fontsize=10.5)
        keys = [Patch(color=_BLUE, label="Measured here, with its 95% interval")]
        if has_paper:
            keys.append(Patch(fill=False, hatch="////", color=_GREY, label="The paper's figure"))
        figure.legend(handles=keys, loc="outside lower center", ncols=2, frameon=False)
    return file


def _draw_panel(axes: "Axes", metric: str, rows: Sequence[Bars], has_paper: bool) -> None:
    thickness, shift = (0.36, 0.2) if has_paper else (0.6, 0.0)

    def label(text: str, x: float, y: float, colour: str) -> None:
        axes.annotate(text, (x, y), (4, 0), textcoords="offset points", va="center", color=colour)

    for place, row in enumerate(rows):
        if row.scores and (mean := getattr(row.scores, metric)) is not None:
            axes.barh(place - shift, mean, thickness, color=_BLUE)
            low, high = row.scores.intervals.get(metric, (mean, mean))
            if high > low:
                axes.plot([low, high], [place - shift] * 2, "|-", color=_INK, linewidth=1)
            label(f"{mean:.1f}", high, place - shift, _INK)
        else:
            label("no score", 0, place - shift, _GREY)
        if (theirs := row.paper.get(metric)) is not None:
            axes.barh(place + shift, theirs, thickness, fill=False, hatch="////", edgecolor=_GREY)
            label(f"{theirs:.1f}", theirs, place + shift, _GREY)
    axes.set_title(f"{metric_titles('')[metric]} (%)", loc="left", fontsize=10)
    axes.set_xmargin(0.2)
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="x", color="#e8ebf0")
