"""A folder in NavGPT's layout, or one that `perceive` wrote. Buildings are read when needed."""

import gc
import logging
import os
import threading
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import groupby, pairwise
from pathlib import Path

from roomwalk.data.formats.episodes import read_episodes
from roomwalk.data.formats.fields import by_folded_name, folded
from roomwalk.data.formats.perceived import read_building
from roomwalk.data.formats.places import PLACES_FILE, OwnersEntry, read_places
from roomwalk.data.formats.scenes import BLANK_SCENE, SceneFiles, read_scenes
from roomwalk.data.layout import (
    BUILDING_FORMATS,
    MATTERPORT,
    PERCEIVED,
    BuildingFormat,
    annotation_folders,
    find_root,
    find_scans,
    find_splits,
    installed_folder,
)
from roomwalk.errors import InputError, first_line, suggest
from roomwalk.storage import fingerprint
from roomwalk.world.building import Building
from roomwalk.world.episode import Episode
from roomwalk.world.graph import Graph

log = logging.getLogger(__name__)

SAMPLE_HOUSE = Path(__file__).parent / "sample_house"


def default_location() -> str:
    """$ROOMWALK_DATA, then what `data fetch` installed, then the sample house."""
    if named := os.environ.get("ROOMWALK_DATA"):
        return named
    return str(installed_folder()) if find_scans(installed_folder()) else "sample"


@contextmanager
def without_gc() -> Iterator[None]:
    """For work that makes many objects and frees few. Searching them for cycles only slows it."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


@dataclass(frozen=True)
class Split:
    episodes: list[Episode]
    """Those whose buildings are in the data folder."""
    total: int
    """How many episodes the split's file has."""
    missing_buildings: tuple[str, ...]
    """The buildings whose episodes are left out. Empty if the split is whole."""


class DataFolder:
    def __init__(self, location: str | Path | None = None) -> None:
        """Open a folder, or "sample", or else the `default_location`."""
        location = location or default_location()
        try:
            given = SAMPLE_HOUSE if location == "sample" else Path(location).expanduser().resolve()
            root = find_root(given)
        except (OSError, ValueError, RuntimeError) as error:
            raise InputError(
                f"{location!s:.200}: cannot be opened ({first_line(error):.80}). Check --data."
            ) from None
        if root is None and given.is_file():
            raise InputError(
                f"{given}: is a file, and --data needs a folder. Install an archive with "
                "`roomwalk data fetch --archive`, and give episodes with --episodes."
            )
        if root is None:
            cause = "has no connectivity/ files" if given.is_dir() else "is not a folder"
            raise InputError(
                f"{given}: {cause}. Point --data at a folder with R2R's graphs or at one that "
                "roomwalk perceive has finished, run `roomwalk data fetch`, or use --data sample."
            )
        self.root = root
        self._scans = {scan: scan for scan in find_scans(root)}
        self._folded_scans = by_folded_name(self._scans)
        self._folded_viewpoints: dict[str, dict[str, str]] = {}
        self._graphs: dict[str, Graph] = {}
        self._buildings: dict[str, Building] = {}
        self._loading = threading.RLock()

    @property
    def location(self) -> str:
        """What to pass as `--data` to open this folder again."""
        return "sample" if self.root == SAMPLE_HOUSE else str(self.root)

    def scans(self) -> list[str]:
        return list(self._scans)

    def find_scan(self, name: str) -> str | None:
        """A building's name as this folder spells it."""
        return self._scans.get(name) or self._folded_scans.get(folded(name))

    def splits(self) -> dict[str, Path]:
        return find_splits(self.root)

    def split_name(self, name: str) -> str:
        """As this folder spells it. The file's own name is taken too."""
        splits = self.splits()
        by_folded = by_folded_name(splits)
        short = folded(name).removeprefix("r2r_").removesuffix(".json")
        if found := (name if name in splits else by_folded.get(folded(name), by_folded.get(short))):
            return found
        raise InputError(
            f"{self.root / 'annotations'}: has no split {name!r}. {suggest(name, splits)}"
        )

    def split(self, name: str, needs_text: bool = True) -> list[Episode]:
        """The episodes that can be run here. `read_split` also says what is left out."""
        return self.read_split(name, needs_text).episodes

    @without_gc()
    def read_split(self, name: str, needs_text: bool = True) -> Split:
        file = self.splits()[self.split_name(name)]
        episodes = self.read_episodes(file)
        usable = {scan for scan in self._scans if not needs_text or self.has_text(scan)}
        here = self.located(file, episodes, usable)
        if not here:
            self._require(episodes[0].scan, needs_text, f"{file}, episode {episodes[0].instr_id}")
        scans = dict.fromkeys(episode.scan for episode in episodes)
        if missing := tuple(scan for scan in scans if self.find_scan(scan) not in usable):
            log.warning(
                f"{len(episodes) - len(here)} of the {len(episodes)} episodes of {name} are left "
                f"out, as {missing[0]} or another building lacks its "
                f"{'graph or text' if needs_text else 'graph'}. "
                "`roomwalk data check` says what is missing."
            )
        return Split(here, len(episodes), missing)

    @without_gc()
    def episodes(self, path: Path, needs_text: bool = True) -> list[Episode]:
        """All the episodes of a file, each checked against its building's graph."""
        episodes = self.read_episodes(path)
        for first in {episode.scan: episode for episode in reversed(episodes)}.values():
            self._require(first.scan, needs_text, f"{path}, episode {first.instr_id}")
        return self.located(path, episodes, self._scans)

    def read_episodes(self, file: Path) -> list[Episode]:
        """As the file has them, with what their benchmark keeps in this folder. Not checked."""
        return read_episodes(file, [*annotation_folders(self.root), self.root])

    def located(
        self, file: Path, episodes: Iterable[Episode], among: Collection[str]
    ) -> list[Episode]:
        """Those in the buildings `among`, checked, and with names as the graphs spell them."""
        return [
            self._locate(episode, scan, f"{file}, episode {episode.instr_id}")
            for episode in episodes
            if (scan := self.find_scan(episode.scan)) and scan in among
        ]

    def _locate(self, episode: Episode, scan: str, where: str) -> Episode:
        path, goals = self.check_path(scan, episode.path, where), episode.goal_viewpoints
        if goals:
            goals = tuple(self.viewpoint(scan, goal, where) for goal in goals)
            if len(path) == 1:  # Only the start is given, so take the way to the nearest goal.
                graph = self.graph(scan)
                path += graph.route(path[0], min(goals, key=partial(graph.distance, path[0])))
                if path[-1] not in goals:
                    raise InputError(f"{where}: no way leads from {path[0]} to a goal. Change one.")
            elif path[-1] not in goals:
                raise InputError(
                    f"{where}: the path ends at {path[-1]}, which is not one of its goals, so the "
                    "reference itself would fail. Use goals and paths of the same version."
                )
        is_exact = (scan, *path) == episode.route and goals == episode.goal_viewpoints
        return (
            episode if is_exact else replace(episode, scan=scan, path=path, goal_viewpoints=goals)
        )

    def check_path(self, scan: str, path: Sequence[str], where: str) -> tuple[str, ...]:
        """The path as the graph spells it, if it can be walked. `where` names file and record."""
        links = self.graph(scan).links
        # A repeat is a turn on the spot.
        names = (name if name in links else self.viewpoint(scan, name, where) for name in path)
        walked = tuple(name for name, _ in groupby(names))
        for start, end in pairwise(walked):
            if end not in links[start]:
                raise InputError(
                    f"{where}: the path jumps from {start} to {end}, which are not neighbours. "
                    "List every viewpoint on the way."
                )
        return walked

    def viewpoint(self, scan: str, name: str, where: str) -> str:
        """As the graph spells it."""
        links = self.graph(scan).links
        if name in links:
            return name
        if scan not in self._folded_viewpoints:
            self._folded_viewpoints[scan] = by_folded_name(links)
        if found := self._folded_viewpoints[scan].get(folded(name)):
            return found
        raise InputError(f"{where}: {scan} has no viewpoint {name!r}. {suggest(name, links, 3)}")

    def has_text(self, scan: str) -> bool:
        """Without it, as in DUET's folders, a building can be walked but every scene is blank."""
        return not SceneFiles.of(self.root, scan).missing()

    def require_text(self, scan: str) -> None:
        if missing := SceneFiles.of(self.root, scan).missing():
            raise InputError(
                f"{missing[0]}: is missing, so building {scan} has no "
                "text observations. Get them with `roomwalk data fetch`. Without them only score "
                "and the agents that read no text work."
            )

    def _require(self, name: str, needs_text: bool, where: str) -> None:
        if not (scan := self.find_scan(name)):
            raise InputError(
                f"{where}: building {name!r} is not in {self.root}. "
                f"{suggest(name, self._scans, 3)} Or point --data at the folder that has it."
            )
        if needs_text:
            self.require_text(scan)

    def graph(self, scan: str) -> Graph:
        with self._loading:
            if scan not in self._graphs:
                stored_as, file = self._format(scan)
                self._graphs[scan] = stored_as.read_graph(file)
            return self._graphs[scan]

    def building(self, scan: str) -> Building:
        with self._loading:
            if scan not in self._buildings:
                self._buildings[scan] = self._read_building(scan)
            return self._buildings[scan]

    @without_gc()
    def _read_building(self, scan: str) -> Building:
        graph = self.graph(scan)
        if self.has_text(scan):
            scenes = read_scenes(SceneFiles.of(self.root, scan), graph.links)
        else:
            scenes = dict.fromkeys(graph.links, BLANK_SCENE)
        stored_as, file = self._format(scan)
        building = stored_as.complete(self.root, file, Building(scan, graph, scenes))
        owners = {
            viewpoint: entry.applied_to(building.scenes[viewpoint])
            for (owners_scan, viewpoint), entry in self._owners_entries.items()
            if owners_scan == scan
        }
        return replace(building, scenes={**building.scenes, **owners}) if owners else building

    @cached_property
    def _owners_entries(self) -> dict[tuple[str, str], OwnersEntry]:
        return read_places(
            self.root / PLACES_FILE, self._scans, lambda scan: self.graph(scan).links
        )

    def has_pictures(self, scan: str) -> bool:
        """Whether observations in this building carry pictures. All of them do, or none."""
        return any(scene.pictures for scene in self.building(scan).scenes.values())

    def has_grid(self, scan: str) -> bool:
        """Whether it was made from a robot's map."""
        stored_as, file = self._format(scan)
        return stored_as is PERCEIVED and read_building(file).grid is not None

    def has_centre_distances(self, scan: str) -> bool:
        """Whether objects were perceived with depth, so that `centre_distance` means something."""
        stored_as, file = self._format(scan)
        return stored_as is PERCEIVED and read_building(file).has_depth

    def fingerprint(self, episodes: Iterable[Episode]) -> str:
        """Changes when these episodes, or anything seen in their buildings, changes."""
        episodes = list(episodes)
        files = [
            file
            for scan in sorted({episode.scan for episode in episodes})
            for file in (self._format(scan)[1], *SceneFiles.of(self.root, scan))
            if file.exists()
        ]
        lines = [
            f"{episode.instr_id} {episode.route} {episode.heading:.3f} {episode.instruction}"
            + (f" {episode.goal_viewpoints}" if episode.goal_viewpoints else "")
            + (f" {episode.pose}" if episode.pose else "")
            for episode in episodes
        ]
        scans = {episode.scan for episode in episodes}
        lines += [
            f"{key} {entry}" for key, entry in self._owners_entries.items() if key[0] in scans
        ]
        return fingerprint(*lines, *files)

    def _format(self, scan: str) -> tuple[BuildingFormat, Path]:
        present = (kind for kind in BUILDING_FORMATS if kind.file(self.root, scan).exists())
        found = next(present, MATTERPORT)
        return found, found.file(self.root, scan)
