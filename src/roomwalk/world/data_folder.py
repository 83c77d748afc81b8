"""A folder in NavGPT's layout, or one that `perceive` wrote. Buildings are read when needed."""

import os
import threading
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from roomwalk.errors import InputError, suggest
from roomwalk.storage import fingerprint
from roomwalk.world.building import Building, Scene
from roomwalk.world.episode import Episode
from roomwalk.world.formats.connectivity import read_connectivity
from roomwalk.world.formats.episodes import read_episodes
from roomwalk.world.formats.perceived import (
    BUILDINGS,
    building_file,
    read_building,
)
from roomwalk.world.formats.scenes import SceneFiles, read_scenes
from roomwalk.world.formats.skyboxes import find_skybox_folder, read_skyboxes
from roomwalk.world.graph import Graph

SAMPLE_HOUSE = Path(__file__).parent / "sample_house"


class DataFolder:
    def __init__(self, location: str | Path | None = None) -> None:
        """Open a folder, or "sample". The default is $ROOMWALK_DATA, then the sample house."""
        location = location or os.environ.get("ROOMWALK_DATA") or "sample"
        self.root = SAMPLE_HOUSE if location == "sample" else Path(location).expanduser().resolve()
        if not self.scans():
            cause = "has no connectivity/ files" if self.root.is_dir() else "is not a folder"
            raise InputError(
                f"{self.root}: {cause}. Point --data at the folder that holds connectivity/ and "
                "annotations/, at one that roomwalk perceive has finished, or use --data sample."
            )
        self._graphs: dict[str, Graph] = {}
        self._buildings: dict[str, Building] = {}
        self._loading = threading.RLock()

    @property
    def location(self) -> str:
        """What to pass as `--data` to open this folder again."""
        return "sample" if self.root == SAMPLE_HOUSE else str(self.root)

    def scans(self) -> list[str]:
        files = (self.root / "connectivity").glob("*_connectivity.json")
        scanned = {file.name.removesuffix("_connectivity.json") for file in files}
        return sorted(scanned | {file.stem for file in (self.root / BUILDINGS).glob("*.json")})

    def splits(self) -> dict[str, Path]:
        files = sorted((self.root / "annotations").glob("*.json"))
        return {file.stem.removeprefix("R2R_"): file for file in files}

    def split(self, name: str) -> list[Episode]:
        splits = self.splits()
        if name not in splits:
            raise InputError(
                f"{self.root / 'annotations'}: has no split {name!r}. {suggest(name, splits)}"
            )
        return self.episodes(splits[name])

    def episodes(self, path: Path) -> list[Episode]:
        """The episodes of a file, each checked against its building's graph."""
        episodes = read_episodes(path)
        scans = set(self.scans())
        for episode in episodes:
            where = f"{path}, episode {episode.instr_id}"
            if episode.scan not in scans:
                raise InputError(
                    f"{where}: building {episode.scan!r} is not in {self.root}. "
                    "Point --data at the folder that has it."
                )
            self.check_path(episode.scan, episode.path, where)
        return episodes

    def check_path(self, scan: str, path: Sequence[str], where: str) -> None:
        """Refuse a path that cannot be walked. `where` names its file and record."""
        links = self.graph(scan).links
        for viewpoint in path:
            if viewpoint not in links:
                raise InputError(
                    f"{where}: {scan} has no viewpoint {viewpoint!r}. "
                    + suggest(viewpoint, links, 3)
                )
        for start, end in pairwise(path):
            if end not in links[start]:
                raise InputError(
                    f"{where}: the path jumps from {start} to {end}, which are not neighbours. "
                    "List every viewpoint on the way."
                )

    def graph(self, scan: str) -> Graph:
        with self._loading:
            if scan not in self._graphs:
                file = self._graph_file(scan)
                self._graphs[scan] = (
                    read_building(file).graph()
                    if self._is_perceived(scan)
                    else read_connectivity(file)
                )
            return self._graphs[scan]

    def building(self, scan: str) -> Building:
        with self._loading:
            if scan not in self._buildings:
                graph = self.graph(scan)
                scenes = read_scenes(SceneFiles.of(self.root, scan), graph.links)
                self._buildings[scan] = Building(scan, graph, self._with_pictures(scan, scenes))
            return self._buildings[scan]

    def has_pictures(self, scan: str) -> bool:
        """Whether observations in this building carry pictures. All of them do, or none."""
        return any(scene.pictures for scene in self.building(scan).scenes.values())

    def has_centre_distances(self, scan: str) -> bool:
        """Whether objects were perceived with depth, so that `centre_distance` means something."""
        return self._is_perceived(scan) and read_building(self._graph_file(scan)).has_depth

    def fingerprint(self, episodes: Iterable[Episode]) -> str:
        """Changes when these episodes, or anything seen in their buildings, changes."""
        episodes = list(episodes)
        files = [
            file
            for scan in sorted({episode.scan for episode in episodes})
            for file in (self._graph_file(scan), *SceneFiles.of(self.root, scan))
            if file.exists()
        ]
        lines = [
            f"{each.instr_id} {each.route} {each.heading:.3f} {each.instruction}"
            for each in episodes
        ]
        return fingerprint(*lines, *files)

    def _with_pictures(self, scan: str, scenes: dict[str, Scene]) -> dict[str, Scene]:
        if self._is_perceived(scan):
            return {
                name: replace(
                    scenes[name],
                    link_captions={end: link.caption for end, link in stored.links.items()},
                    pictures=stored.panorama(self.root),
                )
                for name, stored in read_building(self._graph_file(scan)).viewpoints.items()
            }
        if folder := find_skybox_folder(self.root, scan):
            skyboxes = read_skyboxes(folder, self._graph_file(scan))
            return {name: replace(scene, pictures=skyboxes[name]) for name, scene in scenes.items()}
        return scenes

    def _is_perceived(self, scan: str) -> bool:
        return building_file(self.root, scan).exists()

    def _graph_file(self, scan: str) -> Path:
        if self._is_perceived(scan):
            return building_file(self.root, scan)
        return self.root / "connectivity" / f"{scan}_connectivity.json"
