"""Building the HTML report of a run folder, or of another tool's predictions."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from roomwalk.agents.parts.parsing import FINISHED
from roomwalk.data.folder import DataFolder
from roomwalk.errors import InputError
from roomwalk.evaluation.metrics import measure_episode
from roomwalk.evaluation.predictions import Walks
from roomwalk.evaluation.records import EpisodeRecord, Option, Step
from roomwalk.evaluation.run_folder import CONFIG, Run
from roomwalk.report import page
from roomwalk.report.maps import DEFAULT_PHOTOS, BuildingMaps
from roomwalk.report.naming import data_name
from roomwalk.world.building import Building
from roomwalk.world.episode import Episode


def write_report(
    source: Run | str | Path,
    *,
    data: str | Path | None = None,
    split: str | None = None,
    episodes: str | Path | None = None,
    out: str | Path | None = None,
    photos: int | None = None,
) -> Path:
    """Write the page of a run, or of a file of predictions, and return where it is."""
    if photos is not None and photos < 0:
        raise InputError(f"--photos is {photos}. Make it 0 or more.")
    file = Path(out) if out else None
    if file and (file.suffix.lower() not in (".html", ".htm") or file.is_dir()):
        raise InputError(f"--out {file} is no name for a page. Give a file that ends in .html.")
    found = open_source(source, data, split, episodes)
    if isinstance(found, Run):
        if split or episodes:
            raise InputError(
                f"{found.folder}: a run knows its episodes. Drop --split and --episodes."
            )
        return page.write_report(found, DataFolder(data) if data else None, out=file, photos=photos)
    header = page.PageHeader(
        title=found.file.name,
        source=f"{found.name} in {data_name(found.data.location)}",
        expected=found.scores.episodes + found.scores.absent,
        marks=["from a prediction file"],
        caveat=found.scores.caveat,
        leading_metrics=found.scores.leading_metrics,
        is_predictions=True,
    )
    most_photos = DEFAULT_PHOTOS if photos is None else photos
    return page.write_page(
        file or found.file.with_name(f"{found.file.stem}.report.html"),
        header,
        found.episodes(),
        lambda visited: (
            BuildingMaps().redraw(found.data, visited, most_photos).with_at_most(photos)
        ),
    )


class Predictions:
    """A file of walks, checked against the data."""

    def __init__(self, file: Path, walks: Walks) -> None:
        self.file, self.data, self.name = file, walks.chosen.data, walks.chosen.name
        self.scores, self._pairs = walks.scores(), walks.pairs

    def episodes(self) -> Iterator[EpisodeRecord]:
        for episode, path in self._pairs:
            yield _predicted_record(self.data.building(episode.scan), episode, path)


def open_source(
    source: Run | str | Path,
    data: str | Path | None,
    split: str | None,
    episodes: str | Path | None,
) -> Run | Predictions:
    if isinstance(source, Run):
        return source
    path = Path(source).expanduser()
    if not path.exists():
        raise InputError(f"{path}: does not exist. Give a run's folder, or a file of predictions.")
    if repeats := repeats_in(path):
        raise InputError(f"{path}: holds a run for each seed. Give one, such as {repeats[0]}.")
    return (
        Run(path) if path.is_dir() else Predictions(path, Walks.read(path, data, split, episodes))
    )


def repeats_in(folder: Path) -> list[Path]:
    """The run folders that `--repeats` wrote there, by seed."""
    found = [] if (folder / CONFIG).exists() else folder.glob(f"seed-*/{CONFIG}")
    return sorted((each.parent for each in found), key=lambda each: (len(each.name), each.name))


def _predicted_record(building: Building, episode: Episode, path: Sequence[str]) -> EpisodeRecord:
    """A prediction file does not say how a walk ended, so it is taken to have stopped."""
    observations = building.observe_along(path, episode.heading)
    steps = [
        Step(
            viewpoint=seen.viewpoint,
            heading=seen.heading,
            options=[Option.model_validate(each, from_attributes=True) for each in seen.candidates],
            choice=FINISHED if ahead is None else ahead,
            route=[] if ahead is None else [ahead],
        )
        for seen, ahead in zip(observations, [*path[1:], None], strict=True)
    ]
    return EpisodeRecord(
        instr_id=episode.instr_id,
        path=list(path),
        end="finished",
        metrics=measure_episode(building.graph, episode, path) if episode.has_goal else None,
        scan=episode.scan,
        instruction=episode.instruction,
        heading=episode.heading,
        reference=list(episode.path),
        benchmark=episode.benchmark.name,
        goal_viewpoints=episode.goal_viewpoints,
        steps=steps,
    )
