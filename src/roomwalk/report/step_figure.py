"""One step for a paper, like the papers' case studies: what was seen, pruned, asked and chosen."""

import base64
import io
import math
import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from roomwalk.agents.parts.parsing import FINISHED
from roomwalk.evaluation.records import EpisodeRecord, Option, Step
from roomwalk.report.chart import drawing
from roomwalk.report.maps import BuildingMap, SceneText
from roomwalk.report.naming import place_name, printable
from roomwalk.report.photos import BAND_DEGREES
from roomwalk.world.geometry import SECTOR_COUNT, SECTOR_NAMES, sector_of, wrap

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_BLUE, _RED, _GREY, _INK = "#2457d6", "#b93a17", "#5a6476", "#171c26"
_PALE = {_BLUE: "#d3defa", _RED: "#f8e3dc", _INK: "#eef0f4"}
# Inches.
_WIDTH, _MARGIN, _COMPASS, _LABEL, _LINE, _GAP = 7.0, 0.08, 2.0, 0.95, 0.125, 0.055
_FONT_SIZE, _LETTERS_PER_INCH = 7, 17.5


class _Entry(NamedTuple):
    label: str
    text: str
    colour: str = _INK
    most_lines: int = 6


class _Block:
    """Labelled paragraphs, from `left` to the right margin."""

    def __init__(self, entries: list[_Entry], left: float) -> None:
        letters = round((_WIDTH - _MARGIN - left - _LABEL) * _LETTERS_PER_INCH)
        self._left = left
        self._entries = [
            (entry, textwrap.wrap(printable(entry.text), letters, max_lines=entry.most_lines))
            for entry in entries
            if entry.text
        ]
        self.height = sum(len(lines) * _LINE + _GAP for _, lines in self._entries)

    def draw(self, page: "Axes", top: float) -> None:
        for entry, lines in self._entries:
            style = {"fontsize": _FONT_SIZE, "color": entry.colour, "va": "baseline"}
            page.text(self._left, top + _LINE, entry.label, style, fontweight="bold")
            for number, line in enumerate(lines, 1):
                page.text(self._left + _LABEL, top + number * _LINE, line, style)
            top += len(lines) * _LINE + _GAP


def draw_step(
    file: Path, plan: BuildingMap, record: EpisodeRecord, index: int, caption: str
) -> None:
    step = record.steps[index]
    tags = {
        way.id: label if len(label := step.labels.get(way.id, "")) in (1, 2) else str(number)
        for number, way in enumerate(step.options, 1)
    }
    photo = plan.photos.get(step.viewpoint)
    exemplars = [_Entry("Exemplar", text, _GREY, 2) for text in step.exemplars]
    above = _Block([_Entry("Instruction", record.instruction, most_lines=10), *exemplars], _MARGIN)
    view = plan.places[step.viewpoint].view or SceneText()
    beside = _Block(_directions(step, view, tags), _COMPASS + 3 * _MARGIN)
    legend = f"{caption} Blue: the way taken." + " Red: pruned." * bool(step.pruned_sectors)
    below = _Block([*_reasoning(step, plan, tags), _Entry("", legend, _GREY)], _MARGIN)

    photo_height = (_WIDTH - 2 * _MARGIN) * BAND_DEGREES / 360 if photo else 0.0
    middle_top = above.height + photo_height + 2 * _MARGIN
    middle_height = max(beside.height, _COMPASS) + _MARGIN
    height = middle_top + middle_height + below.height + _MARGIN
    with drawing(file, "export", _WIDTH, height) as figure:
        figure.set_layout_engine("none")
        page = figure.add_axes((0, 0, 1, 1), xlim=(0, _WIDTH), ylim=(height, 0))
        page.set_axis_off()

        def panel(top: float, width: float, down: float) -> "Axes":
            axes = page.inset_axes((_MARGIN, top, width, down), transform=page.transData)
            axes.set_axis_off()
            return axes

        above.draw(page, 0)
        if photo:
            top = above.height + _MARGIN
            _draw_photo(panel(top, _WIDTH - 2 * _MARGIN, photo_height), photo, step, tags)
        compass_top = middle_top + (middle_height - _COMPASS) / 2
        _draw_compass(panel(compass_top, _COMPASS, _COMPASS), step, tags)
        beside.draw(page, middle_top + (middle_height - _MARGIN - beside.height) / 2)
        page.axhline(middle_top + middle_height, 0.01, 0.99, color="#dfe3ea", lw=0.6)
        below.draw(page, middle_top + middle_height + _GAP)


def _colour(step: Step, sector: int) -> str:
    if any(way.sector == sector and [way.id] == step.route[:1] for way in step.options):
        return _BLUE
    return _RED if sector in step.pruned_sectors else _INK


def _directions(step: Step, view: SceneText, tags: dict[str, str]) -> list[_Entry]:
    entries = []
    for sector, name in enumerate(SECTOR_NAMES):
        stored = (sector_of(step.heading) + sector) % SECTOR_COUNT
        ways = [f"[{tags[way.id]}]" for way in step.options if way.sector == sector]
        words = [*["(pruned)"] * (sector in step.pruned_sectors), *ways]
        text = " ".join([*words, *view.captions[stored : stored + 1]]) or "-"
        entries.append(_Entry(name.capitalize(), text, _colour(step, sector), 3))
    return entries


def _reasoning(step: Step, plan: BuildingMap, tags: dict[str, str]) -> list[_Entry]:
    def name(viewpoint: str) -> str:
        title = plan.places[viewpoint].title if viewpoint in plan.places else None
        tag = f"[{tags[viewpoint]}] " if viewpoint in tags else ""
        return tag + place_name(viewpoint, title)

    entries = [_Entry("Thought", step.thought)]
    entries += [_Entry(label, text) for label, text in step.reply_fields.items()]
    for number, question in enumerate(step.questions):
        entries.append(_Entry("Question", question))
        entries += [
            _Entry("", f"{name(way)}: {answers[number]}", _BLUE if way in step.route else _INK, 2)
            for way, answers in step.answers.items()
            if number < len(answers)
        ]
    likeliest = sorted(step.probabilities.items(), key=lambda item: -item[1])[:4]
    odds = [
        f"{'stop' if option == FINISHED else name(option)} {probability:.0%}"
        for option, probability in likeliest
        if probability >= 0.005 and (option == FINISHED or option in plan.places)
    ]
    moves = [f"Go to {name(step.route[-1])}."] if step.route else []
    action = " ".join(moves + ["Stop."] * (step.choice == FINISHED)) or "No decision."
    return [*entries, _Entry("Probabilities", ", ".join(odds)), _Entry("Action", action, _BLUE)]


def _draw_tag(axes: "Axes", x: float, y: float, way: Option, step: Step, tag: str) -> None:
    is_taken = [way.id] == step.route[:1]
    rim = _BLUE if is_taken else _RED if way.sector in step.pruned_sectors else _INK
    disc = {"boxstyle": "circle,pad=0.25", "fc": _BLUE if is_taken else "white", "ec": rim}
    colour = "white" if is_taken else rim
    axes.text(x, y, printable(tag), ha="center", va="center", size=6.5, color=colour, bbox=disc)


def _draw_photo(axes: "Axes", jpeg: str, step: Step, tags: dict[str, str]) -> None:
    """Turned so that the agent's front is in the middle."""
    from PIL import Image

    strip = np.asarray(Image.open(io.BytesIO(base64.b64decode(jpeg))))
    turned = np.roll(strip, round(strip.shape[1] * (0.5 - step.heading / 360)), axis=1)
    axes.imshow(turned, extent=(-180, 180, -BAND_DEGREES / 2, BAND_DEGREES / 2), aspect="auto")
    for way in step.options:
        x, y = np.clip(way.heading, -175, 175), np.clip(way.elevation, -33, 33)
        _draw_tag(axes, x, y, way, step, tags[way.id])


def _draw_compass(axes: "Axes", step: Step, tags: dict[str, str]) -> None:
    """The agent faces up. Sectors are fixed to the building, so they lie a little askew."""
    from matplotlib.patches import Wedge

    def point(radius: float, degrees: float) -> tuple[float, float]:
        return radius * math.sin(math.radians(degrees)), radius * math.cos(math.radians(degrees))

    axes.set(xlim=(-1, 1), ylim=(-1, 1))
    askew = wrap(45 * sector_of(step.heading) - step.heading)
    for sector, name in enumerate(SECTOR_NAMES):
        middle, colour = askew + 45 * sector, _colour(step, sector)
        start = 90 - middle - 22.5
        axes.add_patch(Wedge((0, 0), 1, start, start + 45, width=0.4, fc=_PALE[colour], ec="w"))
        words = name.replace("-", " ").split()
        words += [f"{score:.2f}" for score in step.sector_scores[sector : sector + 1]]
        axes.text(
            *point(0.8, middle), "\n".join(words), ha="center", va="center", size=5.5, c=colour
        )
    last_heading, radius = math.inf, 0.47
    for way in sorted(step.options, key=lambda way: way.heading):
        # Of two ways that are close together, the second is drawn further in.
        radius = 0.27 if abs(way.heading - last_heading) < 22 and radius > 0.4 else 0.47
        last_heading, (x, y) = way.heading, point(radius, way.heading)
        is_taken = [way.id] == step.route[:1]
        axes.plot([0, x], [0, y], color=_BLUE if is_taken else "#aab2c0", lw=2 if is_taken else 0.7)
        _draw_tag(axes, x, y, way, step, tags[way.id])
    axes.plot(0, 0, "^", ms=7, color=_INK)
