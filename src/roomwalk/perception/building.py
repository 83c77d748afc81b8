"""Turning a tour with links into a stored building."""

import logging
import re
from collections.abc import Callable, Mapping
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path

from roomwalk.cluster import spread
from roomwalk.data.formats.perceived import (
    Findings,
    StoredBuilding,
    StoredLink,
    StoredViewpoint,
)
from roomwalk.errors import InputError
from roomwalk.llm.cluster_budget import on_cluster
from roomwalk.perception import fast
from roomwalk.perception.output_folder import OutputFolder
from roomwalk.perception.pictures import shares_a_photo, store_pictures
from roomwalk.perception.settings import PerceptionSettings
from roomwalk.perception.tina.models import TinaModels
from roomwalk.progress import Progress
from roomwalk.tours.layout import connection_notes, links_from
from roomwalk.tours.tour import Tour, file_safe

log = logging.getLogger(__name__)

# A link's text names where it leads, unless it says that it leaves a place.
_LEAVING = re.compile(
    r"(?:leave|exit(?= the )|(?:\w+ )?out of|exit from|from|quitter|sortir d[eu]) "
    r"(?!(?:to|for) )(?P<here>.+?)(?:,? (?:to|into|towards?|for|vers) (?P<there>.+))?",
    re.IGNORECASE,
)
_SAVED_AGAIN = re.compile(r" ?\(\d+\)$")  # As a browser names a second download.

_Perceive = Callable[[str, Callable[[], None]], Findings]
"""Is given a viewpoint's name, and what to call as each stage of the work ends."""


def write_building(
    tour: Tour, folder: OutputFolder, models: TinaModels, on_ray: bool, shown: bool
) -> tuple[Tour, dict[str, str]]:
    """The tour as it was stored, and why each photo that it lacks was left out."""
    settings = models.settings
    _check_depth(tour, settings)
    tour = replace(tour, name=_building_name(tour, folder))
    _check_preset(tour.name, folder, settings)
    if shown:
        log.info(f"Perceiving {tour.name} with preset={settings.preset}.")
    pictures, left_out = store_pictures(tour, folder, folder.pictures(tour.name), shown)
    warn_of_left_out(left_out)
    tour = tour.without(left_out)
    for note in connection_notes(tour.viewpoints):
        log.warning(note)
    found = _perceive_all(tour, pictures, folder.root, models, on_ray, shown)
    is_fast = settings.preset == "fast"
    building = StoredBuilding(
        has_depth=not is_fast and not _without_depth(tour, settings),
        made_with=fast.MADE_WITH if is_fast else models.made_with,
        viewpoints=_stored_viewpoints(tour, pictures, folder.root, found),
    )
    folder.write(tour.name, building, found)
    return tour, left_out


def warn_of_left_out(left_out: Mapping[str, str]) -> None:
    for name, problem in left_out.items():
        log.warning(f"{name} is left out: {problem}")


def _building_name(tour: Tour, folder: OutputFolder) -> str:
    """A tour updates the building that has its name, but only if the two share a photo."""

    def is_the_same(scan: str) -> bool:
        stored = folder.stored_building(scan)
        return stored is None or shares_a_photo(
            tour, {Path(viewpoint.picture).name for viewpoint in stored.viewpoints.values()}
        )

    if scan := folder.find_building(tour.name):
        if not is_the_same(scan):
            raise folder.name_is_taken(scan, f"{tour.file} has none of its photos")
        return scan
    scan = folder.find_building(file_safe(_SAVED_AGAIN.sub("", tour.title)))
    return scan if scan and _SAVED_AGAIN.search(tour.title) and is_the_same(scan) else tour.name


def _check_preset(scan: str, folder: OutputFolder, settings: PerceptionSettings) -> None:
    """The default preset must not replace captions that took hours, or were paid for."""
    stored = folder.stored_building(scan)
    if stored and "preset" not in settings.model_fields_set:
        preset = stored.made_with.get("preset", "small")
        if preset != settings.preset:
            raise InputError(
                f"{folder.root}: {scan} was perceived with preset={preset}. Add --set "
                f"preset={preset} to go on with that, or --set preset=fast to replace it."
            )


def _check_depth(tour: Tour, settings: PerceptionSettings) -> None:
    if settings.distances == "box_centre" and (lacking := _without_depth(tour, settings)):
        raise InputError(
            f"{tour.file}, {lacking[0]}: distances=box_centre needs depth, and this photo has "
            "none. Give it a depth image, set depth_model, or leave distances=mask."
        )


def _without_depth(tour: Tour, settings: PerceptionSettings) -> list[str]:
    return [
        name
        for name, viewpoint in tour.viewpoints.items()
        if not (viewpoint.depth or settings.depth_model)
    ]


def _perceive_all(
    tour: Tour,
    pictures: Mapping[str, Path],
    root: Path,
    models: TinaModels,
    on_ray: bool,
    shown: bool,
) -> dict[str, Findings]:
    names = list(tour.viewpoints)
    perceive, stages = _perceiver(tour, pictures, root, models)
    with Progress("Perceiving", len(names) * stages, shown=shown) as progress:
        if not on_ray:
            return {name: perceive(name, partial(progress.advance, 1, name)) for name in names}
        with on_cluster(models.budget) as shared:
            on_worker, _ = _perceiver(tour, pictures, root, models.charging(shared))

            def named(name: str) -> tuple[str, Findings]:
                return name, on_worker(name, lambda: None)

            found = {}
            for name, findings in spread(lambda: named, names, per_worker=1):
                found[name] = findings
                progress.advance(stages, name)
    return {name: found[name] for name in names}


def _perceiver(
    tour: Tour, pictures: Mapping[str, Path], root: Path, models: TinaModels
) -> tuple[_Perceive, int]:
    """The preset's way to perceive one viewpoint, and how many stages that has."""

    def by_siglip(name: str, on_stage_done: Callable[[], None]) -> Findings:
        links, device = links_from(name, tour.viewpoints), models.settings.device
        found = fast.perceive_viewpoint(tour.viewpoints[name], links, pictures[name], root, device)
        on_stage_done()
        return found

    if models.settings.preset == "fast":
        return by_siglip, 1
    from roomwalk.perception.tina.pipeline import STAGES, TinaPerceiver

    def by_tina(name: str, on_stage_done: Callable[[], None]) -> Findings:
        perceiver = TinaPerceiver(tour.viewpoints[name], pictures[name], models, root)
        return perceiver.perceive(links_from(name, tour.viewpoints), on_stage_done)

    return by_tina, len(STAGES)


def _stored_viewpoints(
    tour: Tour, pictures: Mapping[str, Path], root: Path, found: Mapping[str, Findings]
) -> dict[str, StoredViewpoint]:
    labels = _labels(tour)
    return {
        name: StoredViewpoint(
            picture=pictures[name].relative_to(root).as_posix(),
            rotation=viewpoint.rotation,
            north_from=viewpoint.north_from,
            position=viewpoint.position,
            links={
                end: StoredLink(**asdict(link), caption=found[name].link_captions[end])
                for end, link in links_from(name, tour.viewpoints).items()
            },
            title=viewpoint.title,
            labels=labels[name],
            floor=viewpoint.floor,
            room=found[name].room,
            room_confidence=found[name].room_confidence,
            embeddings=found[name].embeddings,
        )
        for name, viewpoint in tour.viewpoints.items()
    }


def _labels(tour: Tour) -> dict[str, tuple[str, ...]]:
    labels = {
        name: [info.text for info in viewpoint.info] for name, viewpoint in tour.viewpoints.items()
    }
    for name, viewpoint in tour.viewpoints.items():
        for end, link in viewpoint.links.items():
            if leaving := _LEAVING.fullmatch(link.text):
                labels[name].append(leaving["here"])
                labels[end].append(leaving["there"])
            else:
                labels[end].append(link.text)
    return {name: tuple(dict.fromkeys(filter(None, texts))) for name, texts in labels.items()}
