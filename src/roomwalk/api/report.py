"""Building the HTML report of a run folder, or of another tool's predictions."""

from pathlib import Path

from roomwalk.evaluation.run_folder import Run
from roomwalk.report.page import write_page
from roomwalk.report.sources import open_source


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
    walks = open_source(source, data, split, episodes, stores_maps=not out)
    return write_page(walks, Path(out).expanduser() if out else None, photos)
