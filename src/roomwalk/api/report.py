"""Building the HTML report of a run folder, or of another tool's predictions."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from roomwalk.api.score import Walks
from roomwalk.data.folder import DataFolder
from roomwalk.errors import InputError
from roomwalk.evaluation.predicted import predicted_record
from roomwalk.evaluation.records import EpisodeRecord
from roomwalk.evaluation.run_folder import Run
from roomwalk.evaluation.statistics import Scores
from roomwalk.report import page
from roomwalk.report.maps import DEFAULT_PHOTOS, BuildingMaps
from roomwalk.report.naming import data_name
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
    cover = page.Cover(
        title=found.file.name,
        source=f"{found.name} in {data_name(found.data.location)}",
        expected=found.scores.episodes + found.scores.absent,
        marks=["from a prediction file"],
        caveat=found.scores.caveat,
        is_predictions=True,
    )
    most_photos = DEFAULT_PHOTOS if photos is None else photos
    return page.write_page(
        file or found.file.with_name(f"{found.file.stem}.report.html"),
        cover,
        found.episodes(),
        lambda visited: BuildingMaps().redrawn(found.data, visited, most_photos),
    )


@dataclass(frozen=True)
class Predictions:
    """A file of walks, checked against the data."""

    file: Path
    data: DataFolder
    name: str
    """Of the split, or of the file of episodes."""
    scores: Scores
    walks: list[tuple[Episode, tuple[str, ...]]]

    @classmethod
    def read(
        cls, file: Path, data: str | Path | None, split: str | None, episodes: str | Path | None
    ) -> Self:
        walks = Walks.read(file, data, split, episodes)
        return cls(file, walks.chosen.data, walks.chosen.name, walks.scores(), walks.pairs)

    def episodes(self) -> Iterator[EpisodeRecord]:
        for episode, path in self.walks:
            yield predicted_record(self.data.building(episode.scan), episode, path)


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
    return Run(path) if path.is_dir() else Predictions.read(path, data, split, episodes)
