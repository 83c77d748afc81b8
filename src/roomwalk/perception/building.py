"""Turning a whole tour into a building."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass
from functools import cache, partial
from pathlib import Path

from roomwalk.cluster import spread
from roomwalk.data.formats.perceived import StoredBuilding, StoredLink, StoredViewpoint
from roomwalk.errors import InputError
from roomwalk.llm.chat import ChatModel
from roomwalk.llm.settings import ModelSettings
from roomwalk.perception.describing import write_with
from roomwalk.perception.models.kit import ModelKit
from roomwalk.perception.output_folder import OutputFolder
from roomwalk.perception.perceiver import ASSUMED_CAMERA_HEIGHT, STAGES, Perceiver
from roomwalk.perception.photos import BadPhoto
from roomwalk.perception.settings import PerceptionSettings
from roomwalk.perception.tours.layout import connection_notes, links_from
from roomwalk.perception.tours.tour import Tour
from roomwalk.perception.viewpoint import Findings
from roomwalk.progress import Progress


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
    with Progress("Reading photos", len(tour.viewpoints), shown=shown) as progress:
        for name, spot in tour.viewpoints.items():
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
    notes = [*tour.notes, *connection_notes(tour.viewpoints)]
    heights = [tour.viewpoints[name].camera_height for name in _without_depth(tour, settings)]
    if settings.detector and not settings.camera_height and not all(heights):
        notes.append(
            f"Objects' distances are estimates that assume a camera {ASSUMED_CAMERA_HEIGHT} m "
            "above the floor. Give its real height with --set camera_height=METRES."
        )
    return notes


@dataclass(frozen=True)
class Survey:
    """The work on one tour. It holds no loaded model, so it can be sent to a cluster's workers."""

    tour: Tour
    pictures: Mapping[str, Path]
    folder: OutputFolder
    settings: PerceptionSettings
    model_settings: ModelSettings
    base_url: str | None
    writer: Writer | None

    def start(
        self, on_stage_done: Callable[[str], None] = lambda _: None
    ) -> Callable[[str], tuple[str, Findings]]:
        """The function that perceives a viewpoint. Each model loads once, when first needed."""
        models = ModelKit(self.settings, self.model_settings, self.base_url)
        journal, writer = self.folder.journal, self.writer
        load_writer = writer and cache(writer.load)

        def write(request: str) -> str:
            if not (writer and load_writer):
                return ""
            inputs = (writer.name, writer.settings_key, request)
            return journal.once("text", inputs, str, lambda: write_with(load_writer(), request))

        def perceive(name: str) -> tuple[str, Findings]:
            spots = self.tour.viewpoints
            perceiver = Perceiver(spots[name], self.pictures[name], self.settings, models, journal)
            return name, perceiver.perceive(
                links_from(name, spots), write, partial(on_stage_done, name)
            )

        return perceive


def perceive_tour(survey: Survey, on_ray: bool, shown: bool) -> None:
    names, found = list(survey.tour.viewpoints), {}
    with Progress("Perceiving", len(names) * len(STAGES), shown=shown) as progress:
        if on_ray:
            for name, findings in spread(survey.start, names, per_worker=1):
                found[name] = findings
                progress.advance(len(STAGES), name)
        else:
            found = dict(map(survey.start(partial(progress.advance, 1)), names))
    _store(survey, {name: found[name] for name in names})


def _store(survey: Survey, found: Mapping[str, Findings]) -> None:
    tour, settings, writer = survey.tour, survey.settings, survey.writer
    viewpoints = {
        name: StoredViewpoint(
            picture=survey.pictures[name].relative_to(survey.folder.root).as_posix(),
            rotation=spot.rotation,
            north_from=spot.north_from,
            position=spot.position,
            links={
                end: StoredLink(**asdict(link), caption=found[name].link_captions[end])
                for end, link in links_from(name, tour.viewpoints).items()
            },
        )
        for name, spot in tour.viewpoints.items()
    }
    building = StoredBuilding(
        has_depth=not _without_depth(tour, settings),
        # A server's address may hold a key.
        made_with=settings.model_dump(exclude={"vision_url"}) | {"model": writer and writer.name},
        viewpoints=viewpoints,
    )
    survey.folder.write(tour.name, building, found)


def _without_depth(tour: Tour, settings: PerceptionSettings) -> list[str]:
    return [
        name for name, spot in tour.viewpoints.items() if not (spot.depth or settings.depth_model)
    ]
