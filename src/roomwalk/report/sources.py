"""The walks that a page, a table or an export is made from: a run, or a file of predictions."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

from roomwalk.agents.parts.parsing import FINISHED
from roomwalk.data.folder import DataFolder
from roomwalk.errors import InputError
from roomwalk.evaluation.local_paths import shareable
from roomwalk.evaluation.marks import Mark
from roomwalk.evaluation.metrics import measure_episode
from roomwalk.evaluation.predictions import Walks
from roomwalk.evaluation.records import EpisodeRecord, Option, Step, episode_fields
from roomwalk.evaluation.run_folder import CONFIG, METRICS, Run, count_ended
from roomwalk.evaluation.selection import Selection
from roomwalk.evaluation.statistics import Scores
from roomwalk.report.maps import DEFAULT_PHOTOS, MAPS, BuildingMap, BuildingMaps, Buildings, Visited
from roomwalk.report.naming import data_name, run_title, source_of
from roomwalk.storage import write_text
from roomwalk.world.building import Building
from roomwalk.world.episode import Episode

Links = dict[tuple[str, str], dict[str, float]]
"""By building and viewpoint, the length of the way to each neighbour."""


class Source(ABC):
    path: Path
    title: str
    """Who walked."""
    origin: str
    """Which episodes, in which data."""
    split: str
    expected: int
    """How many episodes there should be."""
    summary: Scores
    """It also names the benchmark and the unit of length."""
    marks: Sequence[Mark]

    @abstractmethod
    def records(self) -> Iterator[EpisodeRecord]: ...

    @abstractmethod
    def maps(self, visited: Visited, photos: int | None) -> BuildingMaps:
        """With at most that many `photos`; None is the default number, or all that are stored."""

    @abstractmethod
    def links(self) -> Links:
        """As much of the buildings' graphs as is known, as they were walked."""

    def map_with_photo(self, scan: str, viewpoint: str) -> BuildingMap:
        return self.maps({scan: [viewpoint]}, photos=1).plans[scan]

    @cached_property
    def labels(self) -> list[str]:
        """The marks, for a table or a file, which has no room for sentences."""
        labels = [mark.label for mark in self.marks]
        return labels + ["not the benchmark's official metrics"] * bool(self.summary.caveat)


class StoredRun(Source):
    """Its folder is changed only with `stores_maps`: it may be another's, and read-only."""

    def __init__(self, run: Run, data: Buildings | None = None, stores_maps: bool = False) -> None:
        config = shareable(run.config)
        self.run, self._data, self._stores_maps = run, data, stores_maps
        self.path, self.title, self.origin = run.folder, run_title(config), source_of(config)
        self.split = config.split or Path(config.episodes_file or "").stem
        self.expected, self.marks = config.episodes, config.marks
        self.summary = run.metrics if (run.folder / METRICS).exists() else Scores(episodes=0)

    @cached_property
    def labels(self) -> list[str]:
        ended = count_ended(self.run)
        unfinished = [f"unfinished, {ended:,} of {self.expected:,} ended"]
        return super().labels + unfinished * (ended < self.expected)

    def records(self) -> Iterator[EpisodeRecord]:
        return self.run.episodes()

    def maps(self, visited: Visited, photos: int | None) -> BuildingMaps:
        maps = self._stored_maps()
        if self._data or not maps.covers(visited) or maps.lacks_photos(visited, photos or 0):
            data = self._data or self._own_data()
            maps.redraw(data, visited, DEFAULT_PHOTOS if photos is None else photos)
            if self._stores_maps:
                write_text(self.path / MAPS, maps.model_dump_json(exclude_none=True))
        return maps.with_at_most(photos)

    def map_with_photo(self, scan: str, viewpoint: str) -> BuildingMap:
        """The folder keeps only so many photos. One that it lacks is read from the data."""
        visited = {scan: [viewpoint]}
        plan = self.maps(visited, photos=None).plans[scan]
        if plan.has_pictures and viewpoint not in plan.photos:
            return BuildingMaps().redraw(self._data or self._own_data(), visited, 1).plans[scan]
        return plan

    def links(self) -> Links:
        if plans := self._stored_maps().plans:
            return {
                (scan, name): {end: length for end, (length, _) in place.links.items()}
                for scan, plan in plans.items()
                for name, place in plan.places.items()
            }
        return {
            (record.scan, step.viewpoint): {
                way.id: 1.0 if way.distance is None else way.distance for way in step.options
            }
            for record in self.records()
            for step in record.steps
        }

    def _stored_maps(self) -> BuildingMaps:
        return BuildingMaps.read(self.path / MAPS, self.run.config.fingerprints.get("data", ""))

    def _own_data(self) -> DataFolder:
        if not (location := self.run.config.data_if_here):
            raise InputError(
                f"{self.path}: this needs the run's data, which has moved or is on another "
                "machine. Say where it is with --data."
            )
        return DataFolder(location)


class WalksInData(Source):
    """Walks that no run folder holds, so their buildings come from the data."""

    def __init__(self, chosen: Selection, episodes: Sequence[Episode]) -> None:
        self._data, self._episodes = chosen.data, episodes
        self.split, self.expected = chosen.name, len(episodes)
        self.origin = f"{chosen.name} in {data_name(chosen.data.location)}"

    def maps(self, visited: Visited, photos: int | None) -> BuildingMaps:
        most = DEFAULT_PHOTOS if photos is None else photos
        return BuildingMaps().redraw(self._data, visited, most)

    def links(self) -> Links:
        return {
            (scan, name): {end: link.length for end, link in ways.items()}
            for scan in {episode.scan for episode in self._episodes}
            for name, ways in self._data.graph(scan).links.items()
        }


class Predictions(WalksInData):
    """Another tool's walks, checked against the data."""

    def __init__(self, file: Path, walks: Walks) -> None:
        super().__init__(walks.chosen, [episode for episode, _ in walks.pairs])
        self.path, self.title, self._pairs = file, file.name, walks.pairs
        self.summary = walks.scores()
        self.marks = self.summary.marks

    def records(self) -> Iterator[EpisodeRecord]:
        for episode, path in self._pairs:
            yield _predicted_record(self._data.building(episode.scan), episode, path)


def open_source(
    source: Run | str | Path,
    data: str | Path | None,
    split: str | None = None,
    episodes: str | Path | None = None,
    *,
    stores_maps: bool = False,
) -> Source:
    """`split` or `episodes` says what a file of predictions is for."""
    if not isinstance(source, Run):
        path = Path(source).expanduser()
        if not path.exists():
            raise InputError(
                f"{path}: does not exist. Give a run's folder, or a file of predictions."
            )
        if not path.is_dir():
            return Predictions(path, Walks.read(path, data, split, episodes))
        source = Run(path)
    if split or episodes:
        raise InputError(f"{source.folder}: a run knows its episodes. Drop --split and --episodes.")
    return StoredRun(source, DataFolder(data) if data else None, stores_maps)


def repeats_in(folder: Path) -> list[Path]:
    """The run folders that `--repeats` wrote there, by seed."""
    configs = [] if (folder / CONFIG).exists() else folder.glob(f"seed-*/{CONFIG}")
    return sorted((file.parent for file in configs), key=lambda run: (len(run.name), run.name))


def _predicted_record(building: Building, episode: Episode, path: Sequence[str]) -> EpisodeRecord:
    """A prediction file does not say how a walk ended, so it is taken to have stopped."""
    observations = building.observe_along(path, episode.heading)
    steps = [
        Step(
            viewpoint=seen.viewpoint,
            heading=seen.heading,
            options=[Option.model_validate(way, from_attributes=True) for way in seen.candidates],
            choice=FINISHED if ahead is None else ahead,
            route=[] if ahead is None else [ahead],
        )
        for seen, ahead in zip(observations, [*path[1:], None], strict=True)
    ]
    return EpisodeRecord(
        **episode_fields(episode),
        path=list(path),
        end="finished",
        metrics=measure_episode(building.graph, episode, path) if episode.has_goal else None,
        steps=steps,
    )
