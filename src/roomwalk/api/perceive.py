"""Making a building out of photos, and listing what was found in it."""

import logging
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from roomwalk.cluster import uses_ray
from roomwalk.errors import InputError, suggest
from roomwalk.llm.backends import server_address
from roomwalk.llm.chat import ChatModel
from roomwalk.llm.settings import ModelSettings
from roomwalk.perception import require_vision
from roomwalk.perception.settings import PerceptionSettings
from roomwalk.perception.tina.answering import is_served
from roomwalk.world.building import Scene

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
    """Set when nothing links the photos: there is a starter tour, and no building yet."""


def perceive(
    source: str | Path,
    out: str | Path,
    *,
    model: str | ChatModel | None = None,
    base_url: str | None = None,
    settings: Mapping[str, object] | None = None,
    engine: str = "local",
    progress: bool = True,
) -> Perceived:
    """Turn a tour or a Matterport scan into a data folder, as `roomwalk perceive` does.

    Called again, it goes on where it stopped. For photos with no links, it writes a starter tour.
    """
    require_vision()
    if progress:  # The imports below take a second.
        log.info(f"Reading {source}")
    from roomwalk.perception import building
    from roomwalk.perception.link_page import write_starter
    from roomwalk.perception.output_folder import OutputFolder
    from roomwalk.perception.tina.pipeline import TinaModels
    from roomwalk.tours import open_tour

    on_ray = uses_ray(engine)
    chosen, model_settings = _split_settings(settings or {}, has_model=model is not None)
    _check_servers(chosen, model, base_url)
    source = Path(source).expanduser().resolve()
    folder = OutputFolder(Path(out).expanduser().resolve())
    with open_tour(source) as tour:
        if tour.needs_links:
            starter = write_starter(tour, folder, progress)
            _warn_of(starter.left_out)
            return Perceived(
                folder.root,
                starter.name,
                starter.viewpoints,
                starter.left_out,
                link_page=starter.page,
            )
        building.check_depth(tour, chosen)
        tour = folder.admit(tour)
        if "preset" not in chosen.model_fields_set and building.was_begun_by_tina(
            folder, tour.name
        ):
            chosen = PerceptionSettings.parse({"preset": "small", "device": chosen.device})
            log.info(f"{folder.root} was begun with TINA's pipeline. To change: --set preset=fast.")
        if progress:
            log.info(f"Perceiving {tour.name} with preset={chosen.preset}.")
        pictures, left_out = building.store_pictures(tour, folder, progress)
        _warn_of(left_out)
        tour = tour.without(left_out)
        for note in building.notes_on(tour, chosen):
            log.warning(note)
        models = TinaModels(chosen, model_settings, base_url, model)
        building.perceive_tour(tour, pictures, folder, chosen, models, on_ray, progress)
    if not left_out:
        folder.remove_other_pictures(tour.name, pictures.values())
    has_scale = any(viewpoint.position for viewpoint in tour.viewpoints.values())
    return Perceived(folder.root, tour.name, tuple(tour.viewpoints), left_out, has_scale)


@dataclass(frozen=True)
class ListedPlace:
    building: str
    name: str
    title: str
    room: str
    things: tuple[str, ...]
    """Those seen in most directions come first."""


def places(data: str | Path | None = None, building: str | None = None) -> list[ListedPlace]:
    """The places of one building of a data folder, or of all, as `roomwalk places` lists them."""
    from roomwalk.data.folder import DataFolder

    folder = DataFolder(data)
    scans = folder.scans()
    if building is not None:
        if not (scan := folder.find_scan(building)):
            raise InputError(
                f"{folder.root}: has no building {building!r}. {suggest(building, scans)}"
            )
        scans = [scan]
    return [
        ListedPlace(scan, name, scene.title, scene.room, _main_things(scene))
        for scan in scans
        for name, scene in folder.building(scan).scenes.items()
    ]


def _main_things(scene: Scene) -> tuple[str, ...]:
    counts = Counter(each.name for sector in scene.sectors for each in sector.objects)
    # Nearly every place has these, so they come last.
    return tuple(sorted(counts, key=lambda name: (name in ("door", "window"), -counts[name])))


def _split_settings(
    values: Mapping[str, object], has_model: bool
) -> tuple[PerceptionSettings, ModelSettings]:
    own, of_model = PerceptionSettings.model_fields, ModelSettings.model_fields
    for key in values.keys() - own.keys() - of_model.keys():
        raise InputError(f"perceive has no setting {key!r}. {suggest(key, own | of_model, 30)}")
    if has_model:
        values = {"preset": "small", **values}
        if values["preset"] == "fast":
            raise InputError(
                "preset=fast has no use for --model. Leave it out, or set preset=small."
            )
    return (
        PerceptionSettings.parse({key: values[key] for key in values if key in own}),
        # The output folder keeps every reply already, and is the one place to delete them from.
        ModelSettings.parse({"cache": False} | {k: values[k] for k in values if k in of_model}),
    )


def _check_servers(settings: PerceptionSettings, model: object, base_url: str | None) -> None:
    """A bad name is refused now, not after the first photo's work."""
    if isinstance(model, str):
        server_address(model, base_url if is_served(model) else None)
    served = [name for name in (settings.captioner, settings.answerer) if name and is_served(name)]
    for name in served:
        server_address(name, settings.vision_url or base_url)
    if base_url and not served and not (isinstance(model, str) and is_served(model)):
        raise InputError(
            "--base-url needs the name of a model there. "
            "Add --model openai/NAME or --set captioner=openai/NAME."
        )


def _warn_of(left_out: Mapping[str, str]) -> None:
    for name, problem in left_out.items():
        log.warning(f"{name} is left out: {problem}")
