"""Reading all of a data folder, to say what it holds and what is wrong with it."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from pydantic import BaseModel, Field, TypeAdapter

from roomwalk.data.folder import DataFolder
from roomwalk.data.formats.files import checked, read_json
from roomwalk.data.formats.scenes import SceneFiles
from roomwalk.errors import InputError
from roomwalk.progress import Progress
from roomwalk.world.building import Building


class SplitContents(BaseModel):
    name: str
    file: Path
    benchmark: str
    episodes: int
    buildings: int
    has_goals: bool
    with_graph: int
    """Episodes whose building has a graph here: enough to score them."""
    with_text: int
    """Episodes whose building also has text observations: enough for any agent."""


class Contents(BaseModel):
    root: Path
    buildings: int
    viewpoints: int = 0
    with_text: int = 0
    with_objects: int = 0
    with_pictures: int = 0
    splits: list[SplitContents] = []
    gaps: list[str] = []
    """What is absent and can be done without."""
    problems: list[str] = []
    """What is damaged or inconsistent."""
    split_problems: dict[str, str] = Field(default_factory=dict, exclude=True)
    """Those of `problems` that are in a split's file, by the split's name."""


def inspect_folder(data: DataFolder) -> Contents:
    scans, splits = data.scans(), data.splits()
    # A file's shortest name is the one to type.
    names = {splits[name]: name for name in sorted(splits, key=len, reverse=True)}
    contents = Contents(root=data.root, buildings=len(scans))
    walkable, readable = set(), set()
    with Progress("Checking", len(scans) + len(names)) as progress:
        for scan in scans:
            with _noting(contents):
                contents.viewpoints += len(data.graph(scan).links)
                walkable.add(scan)
                building = data.building(scan)
                if data.has_text(scan):
                    readable.add(scan)
                _inspect_building(data, building, contents)
            progress.advance()
        for name in sorted(names.values()):
            with _noting(contents, name):
                _inspect_split(data, name, splits[name], walkable, readable, contents)
            progress.advance()
    contents.with_text = len(readable)
    contents.gaps += _gaps(data)
    return contents


@contextmanager
def _noting(contents: Contents, split: str | None = None) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        contents.problems.append(str(error))
        if split:
            contents.split_problems[split] = str(error)


def _inspect_building(data: DataFolder, building: Building, contents: Contents) -> None:
    scenes = building.scenes.values()
    contents.with_objects += any(sector.objects for scene in scenes for sector in scene.sectors)
    pictures = [file for scene in scenes if scene.pictures for file in scene.pictures.files if file]
    if missing := [file for file in pictures if not file.exists()]:
        raise InputError(
            f"{missing[0]}: is missing ({len(missing)} of this building's {len(pictures)} pictures "
            "are). Copy them again."
        )
    contents.with_pictures += bool(pictures)
    if (file := data.root / "navigable" / f"{building.name}_navigable.json").exists():
        shape = TypeAdapter(dict[str, dict[str, object]])
        table = checked(file, read_json(file), shape, "the neighbours of each viewpoint")
        for viewpoint, links in building.graph.links.items():
            if table.get(viewpoint, {}).keys() != links.keys():
                contents.gaps.append(
                    f"{file}: gives {viewpoint} other neighbours than the graph does. roomwalk "
                    "follows the graph; NavGPT's code would follow this file."
                )
                break


def _inspect_split(
    data: DataFolder,
    name: str,
    file: Path,
    walkable: Collection[str],
    readable: Collection[str],
    contents: Contents,
) -> None:
    episodes = data.read_episodes(file)
    here = data.located(file, episodes, among=walkable)
    contents.splits.append(
        SplitContents(
            name=name,
            file=file,
            benchmark=episodes[0].benchmark.name,
            episodes=len(episodes),
            buildings=len({episode.scan for episode in episodes}),
            has_goals=any(episode.has_goal for episode in episodes),
            with_graph=len(here),
            with_text=sum(episode.scan in readable for episode in here),
        )
    )
    if absent := {episode.scan for episode in episodes if not data.find_scan(episode.scan)}:
        contents.gaps.append(
            f"{name} has episodes in {_some(absent)}, with no graph here. Runs leave them out; "
            "`roomwalk data fetch` gets every building."
        )


def _gaps(data: DataFolder) -> Iterator[str]:
    scans = data.scans()
    described = [scan for scan in scans if data.has_text(scan)]
    if blank := set(scans) - set(described):
        yield (
            f"No text observations for {_some(blank)}, so only score and the agents that read no "
            "text work there. `roomwalk data fetch` gets them."
        )
    for scan in sorted(blank):
        if len(missing := SceneFiles.of(data.root, scan).missing()) == 1:
            yield f"{missing[0]}: is missing, and the rest of {scan}'s text is not used without it."
    if bare := [scan for scan in described if not SceneFiles.of(data.root, scan).objects.exists()]:
        yield (
            f"No object lists for {_some(bare)}. Agents run without them, and may score lower. "
            "`roomwalk data fetch` gets them."
        )
    captioned = {file.stem for file in (data.root / "observations_list_summarized").glob("[!.]*")}
    if orphans := captioned - set(scans):
        yield f"Text observations but no graph for {_some(orphans)}. Add them to connectivity/."
    if not data.splits():
        yield "No episodes under annotations/. Use `roomwalk go`, or give a file with --episodes."
    elif described and "train" not in data.splits():
        yield "No train split to draw exemplars from. Use --set exemplar_file=FILE or exemplars=0."


def _some(scans: Collection[str]) -> str:
    names = sorted(scans)
    return ", ".join(names[:3]) + (f" and {len(names) - 3} more" if len(names) > 3 else "")
