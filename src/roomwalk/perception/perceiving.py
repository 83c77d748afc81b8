"""What `roomwalk perceive` does with its source: a tour, a folder of photos or a robot's map."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from roomwalk.cluster import uses_ray
from roomwalk.extras import require_extra
from roomwalk.llm.chat import ChatModel
from roomwalk.llm.settings import dollars
from roomwalk.perception.from_map import write_map
from roomwalk.perception.output_folder import OutputFolder, output_folder
from roomwalk.perception.settings import split_settings
from roomwalk.perception.tina.models import TinaModels
from roomwalk.tours.robot_map import is_robot_map, read_robot_map
from roomwalk.tours.tour import Tour, file_safe

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Perceived:
    folder: Path
    scan: str
    """The building's name in episode files."""
    viewpoints: tuple[str, ...]
    """The start comes first."""
    left_out: Mapping[str, str]
    """For each photo that could not be used, why."""
    has_scale: bool = False
    link_page: Path | None = None
    """Set when the photos are still to be linked on this page. No building was written."""
    cost: float | None = 0.0
    """US dollars paid to models' servers by this call. None if their prices are unknown."""


def perceive_source(
    source: Path,
    out: Path,
    *,
    name: str | None,
    tour: str | None,
    viewer_version: str | None,
    link_page: bool,
    model: str | ChatModel | None,
    base_url: str | None,
    settings: Mapping[str, object],
    budget: float | None,
    engine: str,
    progress: bool,
) -> Perceived:
    on_ray = uses_ray(engine)
    models = TinaModels(*split_settings(settings, model is not None), base_url, model, budget)
    source = source.expanduser().resolve()
    with output_folder(out.expanduser().resolve()) as folder:
        if is_robot_map(source):
            robot_map = read_robot_map(source)
            robot_map = replace(robot_map, title=name or robot_map.title)
            scan = write_map(robot_map, folder, models.settings, progress)
            return Perceived(folder.root, scan, tuple(robot_map.viewpoints), {}, has_scale=True)
        require_extra("vision", "Reading photos")
        if progress:  # The imports that follow take a second.
            log.info(f"Reading {source}")
        from roomwalk.perception.link_page import take_in_saved_tour
        from roomwalk.tours import open_tour

        source = take_in_saved_tour(source, folder)
        with open_tour(
            source, tour=tour, viewer_version=viewer_version, link_page=link_page
        ) as read:
            if name:
                read = replace(read, name=file_safe(name), title=name)
            try:
                return _perceive_tour(read, folder, models, on_ray, progress)
            finally:
                if calls := models.budget.usage.calls:
                    log.info(f"Calls to models: {calls}. Cost: {dollars(models.budget.cost)}.")


def _perceive_tour(
    tour: Tour, folder: OutputFolder, models: TinaModels, on_ray: bool, shown: bool
) -> Perceived:
    from roomwalk.perception import link_page
    from roomwalk.perception.building import warn_of_left_out, write_building

    if tour.needs_links:
        page = link_page.prepare(tour, folder, shown)
        warn_of_left_out(page.left_out)
        return Perceived(folder.root, page.name, page.rooms, page.left_out, link_page=page.path)
    if tour.file == folder.root / link_page.TOUR_FILE:
        link_page.write_page(folder, shown)  # So that any browser opens it with these links.
    tour, left_out = write_building(tour, folder, models, on_ray, shown)
    has_scale = any(viewpoint.position for viewpoint in tour.viewpoints.values())
    return Perceived(
        folder.root, tour.name, tuple(tour.viewpoints), left_out, has_scale, cost=models.budget.cost
    )
