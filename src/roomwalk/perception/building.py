"""Turning a whole tour into a building."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import asdict
from functools import partial
from pathlib import Path

from roomwalk.cluster import spread
from roomwalk.data.formats.perceived import (
    Findings,
    StoredBuilding,
    StoredLink,
    StoredViewpoint,
    building_file,
    read_building,
)
from roomwalk.errors import InputError
from roomwalk.perception.fast import perceive_viewpoint
from roomwalk.perception.output_folder import OutputFolder
from roomwalk.perception.settings import PerceptionSettings
from roomwalk.perception.tina.pipeline import (
    ASSUMED_CAMERA_HEIGHT,
    STAGES,
    TinaModels,
    TinaPerceiver,
    WorkCache,
)
from roomwalk.perception.vocabulary import SIGLIP
from roomwalk.progress import Progress
from roomwalk.tours.layout import connection_notes, links_from
from roomwalk.tours.photos import BadPhoto
from roomwalk.tours.tour import Tour

_WORK = "work"
# A link's text names where it leads, unless it says that it leaves a place.
_LEAVING = re.compile(
    r"(?:leave|exit(?= the )|(?:\w+ )?out of|exit from|from|quitter|sortir d[eu]) "
    r"(?!(?:to|for) )(?P<here>.+?)(?:,? (?:to|into|towards?|for|vers) (?P<there>.+))?",
    re.IGNORECASE,
)


def was_begun_by_tina(folder: OutputFolder, scan: str) -> bool:
    """Whether TINA's pipeline made this building, or has work under way in its folder."""
    with suppress(InputError):
        return read_building(building_file(folder.root, scan)).made_with.get("preset") != "fast"
    return any((folder.root / _WORK).glob("*.json"))


def store_pictures(
    tour: Tour, folder: OutputFolder, shown: bool
) -> tuple[dict[str, Path], dict[str, str]]:
    """The stored pictures, and why each of the others cannot be used."""
    pictures, left_out = {}, {}
    with Progress("Reading photos", len(tour.viewpoints), shown=shown) as progress:
        for name, viewpoint in tour.viewpoints.items():
            try:
                pictures[name] = folder.add_picture(tour.name, viewpoint)
            except BadPhoto as error:
                left_out[name] = str(error)
            progress.advance()
    if not pictures:
        name, problem = next(iter(left_out.items()))
        raise InputError(f"{tour.file}: no photo can be used. The first is of {name!r}: {problem}")
    return pictures, left_out


def check_depth(tour: Tour, settings: PerceptionSettings) -> None:
    if settings.distances == "box_centre" and (lacking := _without_depth(tour, settings)):
        raise InputError(
            f"{tour.file}, {lacking[0]}: distances=box_centre needs depth, and this photo has "
            "none. Give it a depth image, set depth_model, or leave distances=mask."
        )


def notes_on(tour: Tour, settings: PerceptionSettings) -> list[str]:
    notes = [*tour.notes, *connection_notes(tour.viewpoints)]
    if settings.preset == "fast":
        if any(each.depth or each.camera_height for each in tour.viewpoints.values()):
            notes.append(
                "preset=fast gives objects no distance. For distances from the tour's depth "
                "images or camera height, add --set preset=small."
            )
        return notes
    heights = [tour.viewpoints[name].camera_height for name in _without_depth(tour, settings)]
    if settings.detector and not settings.camera_height and not all(heights):
        notes.append(
            f"Objects' distances are estimates that assume a camera {ASSUMED_CAMERA_HEIGHT} m "
            "above the floor. Give its real height with --set camera_height=METRES."
        )
    return notes


def perceive_tour(
    tour: Tour,
    pictures: Mapping[str, Path],
    folder: OutputFolder,
    settings: PerceptionSettings,
    models: TinaModels,
    on_ray: bool,
    shown: bool,
) -> None:
    """`models` has loaded none yet, so it can be sent to a cluster's workers."""
    work, is_fast = WorkCache(folder.root / _WORK), settings.preset == "fast"
    stages = 1 if is_fast else len(STAGES)

    def perceive(
        name: str, on_stage_done: Callable[[], None] = lambda: None
    ) -> tuple[str, Findings]:
        viewpoint, links = tour.viewpoints[name], links_from(name, tour.viewpoints)
        if is_fast:
            findings = perceive_viewpoint(viewpoint, links, pictures[name], folder.root, settings)
            on_stage_done()
            return name, findings
        perceiver = TinaPerceiver(viewpoint, pictures[name], settings, models, work)
        return name, perceiver.perceive(links, on_stage_done)

    names, found = list(tour.viewpoints), {}
    with Progress("Perceiving", len(names) * stages, shown=shown) as progress:
        if on_ray:
            for name, findings in spread(lambda: perceive, names, per_worker=1):
                found[name] = findings
                progress.advance(stages, name)
        else:
            found = dict(perceive(name, partial(progress.advance, 1, name)) for name in names)
    _store(tour, pictures, folder, settings, models, {name: found[name] for name in names})


def _store(
    tour: Tour,
    pictures: Mapping[str, Path],
    folder: OutputFolder,
    settings: PerceptionSettings,
    models: TinaModels,
    found: Mapping[str, Findings],
) -> None:
    labels = _labels(tour)
    viewpoints = {
        name: StoredViewpoint(
            picture=pictures[name].relative_to(folder.root).as_posix(),
            rotation=viewpoint.rotation,
            north_from=viewpoint.north_from,
            position=viewpoint.position,
            links={
                end: StoredLink(**asdict(link), caption=found[name].link_captions[end])
                for end, link in links_from(name, tour.viewpoints).items()
            },
            title=viewpoint.title,
            labels=labels[name],
            room=found[name].room,
            room_confidence=found[name].room_confidence,
            embeddings=found[name].embeddings,
        )
        for name, viewpoint in tour.viewpoints.items()
    }
    llm, is_fast = models.llm_key, settings.preset == "fast"
    # A server's address may hold a key.
    of_tina = settings.model_dump(exclude={"vision_url"}) | {"model": llm and llm[0]}
    building = StoredBuilding(
        has_depth=not is_fast and not _without_depth(tour, settings),
        made_with={"preset": "fast", "encoder": SIGLIP} if is_fast else of_tina,
        viewpoints=viewpoints,
    )
    folder.write(tour.name, building, found)


def _labels(tour: Tour) -> dict[str, tuple[str, ...]]:
    labels = {name: [info.text for info in each.info] for name, each in tour.viewpoints.items()}
    for name, viewpoint in tour.viewpoints.items():
        for end, link in viewpoint.links.items():
            if leaving := _LEAVING.fullmatch(link.text):
                labels[name].append(leaving["here"])
                labels[end].append(leaving["there"])
            else:
                labels[end].append(link.text)
    return {name: tuple(dict.fromkeys(filter(None, texts))) for name, texts in labels.items()}


def _without_depth(tour: Tour, settings: PerceptionSettings) -> list[str]:
    return [
        name
        for name, viewpoint in tour.viewpoints.items()
        if not (viewpoint.depth or settings.depth_model)
    ]
