"""An episode's map for a paper: a panel for each floor, with the reference path and the walk."""

import io
import math
import re
import textwrap
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any

from roomwalk.evaluation.records import EpisodeRecord
from roomwalk.report.chart import drawing
from roomwalk.report.maps import BuildingMap
from roomwalk.report.naming import printable
from roomwalk.tours.robot_map_picture import GridPicture

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_BLUE, _GREEN, _GREY, _INK = "#2457d6", "#0b7350", "#aab2c0", "#171c26"
_CORRIDOR_METRES = 2.3
_LARGEST_INCHES = (7.0, 3.8)
_NARROWEST_INCHES = 5.6
_LETTERS_PER_INCH = 14
_SUCCEEDS = "A stop succeeds"
_LEGEND = ("Start", "Walk", "Between floors", "End", "Reference", "Goal", _SUCCEEDS)

_Point = tuple[float, float]


def draw_walk(file: Path, plan: BuildingMap, record: EpisodeRecord, caption: str) -> None:
    floors = sorted({plan.places[name].floor for name in (*record.path, *record.reference)})
    zone = plan.goal_zone(record.episode())
    (left, right), (bottom, top) = extent = _extent(plan, [*record.path, *record.reference, *zone])
    across, down = (right - left) * len(floors), top - bottom
    inches_per_unit = min(_LARGEST_INCHES[0] / across, _LARGEST_INCHES[1] / down)
    width = max(_NARROWEST_INCHES, across * inches_per_unit)
    letters = round(width * _LETTERS_PER_INCH)
    lines = textwrap.wrap(printable(f"“{record.instruction}”"), letters, max_lines=12)
    lines.append(textwrap.fill(printable(caption), letters))
    height = down * inches_per_unit + 0.9 + 0.16 * len(lines)
    with drawing(file, "export", width, height) as figure:
        panels = figure.subplots(1, len(floors), squeeze=False)[0]
        for axes, floor in zip(panels, floors, strict=True):
            axes.set(xlim=extent[0], ylim=extent[1], aspect="equal", xticks=[], yticks=[])
            axes.spines[:].set(visible=True, color="#dfe3ea")
            _draw_floor(axes, plan, floor, 72 * inches_per_unit)
            _draw_routes(axes, plan, floor, record, zone)
            _name_places(axes, plan, floor, record)
            if len(floors) > 1:
                axes.set_title(plan.floor_title(floor), loc="left", fontsize=8, color="#5a6476")
        _draw_scale(panels[0], plan.has_scale, right - left)
        keys = {
            label: handle
            for axes in panels
            for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)
        }
        keys = {label: keys[label] for label in _LEGEND if label in keys}
        style: dict[str, Any] = {"frameon": False, "fontsize": 8, "handlelength": 1.5}
        style |= {"columnspacing": 0.8, "handletextpad": 0.7}
        figure.legend(keys.values(), keys, loc="outside lower center", ncols=len(keys), **style)
        figure.suptitle("\n".join(lines), fontsize=9)


def _point(plan: BuildingMap, name: str) -> _Point:
    return plan.places[name].x, plan.places[name].y


def _extent(plan: BuildingMap, names: list[str]) -> tuple[_Point, _Point]:
    margin = 2.2 if plan.has_scale else 0.9
    xs, ys = zip(*(_point(plan, name) for name in names), strict=True)
    return (min(xs) - margin, max(xs) + margin), (min(ys) - margin, max(ys) + margin)


def _draw_floor(axes: "Axes", plan: BuildingMap, floor: int, points_per_unit: float) -> None:
    from matplotlib.collections import LineCollection

    here = [name for name, place in plan.places.items() if place.floor == floor]
    edges = [
        (_point(plan, start), _point(plan, end))
        for start in here
        for end in plan.places[start].links
        if plan.places[end].floor == floor
    ]
    if plan.grid:
        _draw_grid(axes, plan.grid)
    elif plan.has_scale:
        width = _CORRIDOR_METRES * points_per_unit
        ground = LineCollection(edges, color="#f0f2f5", lw=width, capstyle="round", zorder=0)
        axes.add_collection(ground)
    axes.add_collection(LineCollection(edges, color=_GREY, lw=0.5, zorder=1))
    axes.plot(*zip(*(_point(plan, name) for name in here), strict=True), "o", ms=2.5, color=_GREY)


def _draw_grid(axes: "Axes", grid: GridPicture) -> None:
    from matplotlib.image import imread
    from matplotlib.transforms import Affine2D

    axes.imshow(
        imread(io.BytesIO(grid.png)),
        extent=(0, grid.width, grid.height, 0),
        transform=Affine2D.from_values(*grid.matrix) + axes.transData,
        interpolation="none",
        zorder=0,
    )


def _draw_routes(
    axes: "Axes", plan: BuildingMap, floor: int, record: EpisodeRecord, zone: set[str]
) -> None:
    """A move between floors is drawn on both, dashed."""

    def is_here(name: str) -> bool:
        return plan.places[name].floor == floor

    def mark(name: str, shape: str, label: str, **style: Any) -> None:
        if is_here(name):
            axes.plot(*_point(plan, name), shape, label=label, zorder=5, **style)

    def moves(path: list[str]) -> list[tuple[_Point, _Point, bool]]:
        return [
            (_point(plan, start), _point(plan, end), is_here(start) and is_here(end))
            for start, end in pairwise(path)
            if is_here(start) or is_here(end)
        ]

    for start, end, _ in moves(record.reference):
        line = zip(start, end, strict=True)
        axes.plot(*line, color="#a9d3c3", lw=6, solid_capstyle="round", label="Reference")
    for start, end, is_level in moves(record.path):
        line, label = zip(start, end, strict=True), "Walk" if is_level else "Between floors"
        axes.plot(*line, "-" if is_level else ":", color=_BLUE, lw=1.6, zorder=3, label=label)
        # Past the middle, so that the arrows of a move and of its way back both show.
        tail, head = (
            [a + t * (b - a) for a, b in zip(start, end, strict=True)] for t in (0.6, 0.7)
        )
        arrow = {"arrowstyle": "-|>", "color": _BLUE, "shrinkA": 0, "shrinkB": 0, "lw": 0.5}
        axes.annotate("", (head[0], head[1]), (tail[0], tail[1]), arrowprops=arrow, size=13)
    for name in record.path:
        mark(name, "o", "", ms=4.5, mfc="white", color=_BLUE)
    mark(record.path[0], "s", "Start", ms=7, color=_INK)
    if record.episode().has_goal:
        mark(record.reference[-1], "D", "Goal", ms=5, color=_GREEN)
    for name in sorted(zone):
        mark(name, "o", _SUCCEEDS, ms=9.5, mfc="none", mew=1, color=_GREEN)
    mark(record.path[-1], "o", "End", ms=13.5, mfc="none", mew=1.6, color=_BLUE)


def _name_places(axes: "Axes", plan: BuildingMap, floor: int, record: EpisodeRecord) -> None:
    """Each on the side that is furthest from the rest of the walk. R2R's ids are no names."""
    from matplotlib.patheffects import withStroke

    points = [_point(plan, name) for name in record.path]
    taken = [*points, *(((x + u) / 2, (y + v) / 2) for (x, y), (u, v) in pairwise(points))]
    reach = (axes.get_ylim()[1] - axes.get_ylim()[0]) / 12
    sides = {
        (1, 0): ("left", "center"),
        (-1, 0): ("right", "center"),
        (0, 1): ("center", "bottom"),
        (0, -1): ("center", "top"),
    }
    for name in dict.fromkeys(record.path):
        place = plan.places[name]
        has_no_name = not place.title and (plan.grid or re.fullmatch("[0-9a-f]{32}", name))
        if place.floor != floor or has_no_name:
            continue
        at = {(x, y): (place.x + x * reach, place.y + y * reach) for x, y in sides}
        others = [point for point in taken if point != (place.x, place.y)]
        side = max(at, key=lambda s: min((math.dist(at[s], to) for to in others), default=0))
        taken.append(at[side])
        axes.annotate(
            textwrap.fill(printable(place.title or name), 20, max_lines=2),
            (place.x, place.y),
            (8 * side[0], 8 * side[1]),
            textcoords="offset points",
            ha=sides[side][0],
            va=sides[side][1],
            fontsize=7,
            zorder=6,
            path_effects=[withStroke(linewidth=2, foreground="white")],
        )


def _draw_scale(axes: "Axes", has_scale: bool, across: float) -> None:
    label, start = "Not to scale", 0.03
    if has_scale:
        metres = next((length for length in (1, 2, 5, 10, 20) if length > across / 8), 50)
        label, start = f"{metres} m", 0.06 + metres / across
        axes.plot(
            [0.04, start - 0.02], [0.04] * 2, "|-", color=_INK, lw=1, transform=axes.transAxes
        )
    axes.text(start, 0.04, label, fontsize=7, va="center", transform=axes.transAxes)
