"""Turning a whole tour into a building."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path

from roomwalk.errors import InputError
from roomwalk.llm.chat import ChatModel
from roomwalk.perception.describing import write_with
from roomwalk.perception.models.kit import ModelKit
from roomwalk.perception.output_folder import OutputFolder
from roomwalk.perception.perceiver import ASSUMED_CAMERA_HEIGHT, STAGES, Perceiver
from roomwalk.perception.photos import BadPhoto
from roomwalk.perception.settings import PerceptionSettings
from roomwalk.perception.tours.layout import connection_notes, links_from
from roomwalk.perception.tours.tour import Tour
from roomwalk.progress import Progress
from roomwalk.world.formats.perceived import StoredBuilding, StoredLink, StoredViewpoint


@dataclass(frozen=True)
class Writer:
    """The language model that merges captions."""

    name: str
    settings_key: str
    load: Callable[[], ChatModel]


def store_pictures(
    tour: Tour, folder: OutputFolder, shown: bool
) -> tuple[dict[str, Path], dict[str, str]]:
    """The stored pictures, and why each of the others cannot be used."""
    pictures, left_out = {}, {}
    with Progress("Reading photos", len(tour.spots), shown=shown) as progress:
        for name, spot in tour.spots.items():
            try:
                pictures[name] = folder.add_picture(tour.name, spot)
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
    notes = [*tour.notes, *connection_notes(tour.spots)]
    heights = [tour.spots[name].camera_height for name in _without_depth(tour, settings)]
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
    models: ModelKit,
    writer: Writer | None,
    shown: bool,
) -> None:
    def write(request: str) -> str:
        if writer is None:
            return ""
        inputs = (writer.name, writer.settings_key, request)
        return folder.journal.once("text", inputs, str, lambda: write_with(writer.load(), request))

    found, viewpoints = {}, {}
    with Progress("Perceiving", len(tour.spots) * len(STAGES), shown=shown) as progress:
        for name, spot in tour.spots.items():
            links = links_from(name, tour.spots)
            perceiver = Perceiver(spot, pictures[name], settings, models, folder.journal)
            progress.advance(0, name)
            found[name] = perceiver.perceive(links, write, partial(progress.advance, 1, name))
            viewpoints[name] = StoredViewpoint(
                picture=pictures[name].relative_to(folder.root).as_posix(),
                rotation=spot.rotation,
                north_from=spot.north_from,
                position=spot.position,
                links={
                    end: StoredLink(**asdict(link), caption=found[name].link_captions[end])
                    for end, link in links.items()
                },
            )
    building = StoredBuilding(
        has_depth=not _without_depth(tour, settings),
        # A server's address may hold a key.
        made_with=settings.model_dump(exclude={"vision_url"}) | {"model": writer and writer.name},
        viewpoints=viewpoints,
    )
    folder.write(tour.name, building, found)


def _without_depth(tour: Tour, settings: PerceptionSettings) -> list[str]:
    return [name for name, spot in tour.spots.items() if not (spot.depth or settings.depth_model)]
