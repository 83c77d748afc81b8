"""Turning a whole tour into a building."""

from collections.abc import Callable, Mapping
from dataclasses import asdict
from functools import partial
from pathlib import Path

from roomwalk.cluster import spread
from roomwalk.data.formats.perceived import Findings, StoredBuilding, StoredLink, StoredViewpoint
from roomwalk.errors import InputError
from roomwalk.perception.output_folder import OutputFolder
from roomwalk.perception.photos import BadPhoto
from roomwalk.perception.settings import PerceptionSettings
from roomwalk.perception.tina import (
    ASSUMED_CAMERA_HEIGHT,
    STAGES,
    TinaModels,
    TinaPerceiver,
    WorkCache,
)
from roomwalk.perception.tours.layout import connection_notes, links_from
from roomwalk.perception.tours.tour import Tour
from roomwalk.progress import Progress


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
    work = WorkCache(folder.root / "work")

    def perceive(
        name: str, on_stage_done: Callable[[], None] = lambda: None
    ) -> tuple[str, Findings]:
        perceiver = TinaPerceiver(tour.viewpoints[name], pictures[name], settings, models, work)
        return name, perceiver.perceive(links_from(name, tour.viewpoints), on_stage_done)

    names, found = list(tour.viewpoints), {}
    with Progress("Perceiving", len(names) * len(STAGES), shown=shown) as progress:
        if on_ray:
            for name, findings in spread(lambda: perceive, names, per_worker=1):
                found[name] = findings
                progress.advance(len(STAGES), name)
        else:
            found = dict(perceive(name, partial(progress.advance, 1, name)) for name in names)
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
        )
        for name, viewpoint in tour.viewpoints.items()
    }
    llm = models.llm_key
    building = StoredBuilding(
        has_depth=not _without_depth(tour, settings),
        # A server's address may hold a key.
        made_with=settings.model_dump(exclude={"vision_url"}) | {"model": llm and llm[0]},
        viewpoints=viewpoints,
    )
    folder.write(tour.name, building, {name: found[name] for name in names})


def _without_depth(tour: Tour, settings: PerceptionSettings) -> list[str]:
    return [
        name
        for name, viewpoint in tour.viewpoints.items()
        if not (viewpoint.depth or settings.depth_model)
    ]
