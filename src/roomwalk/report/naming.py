"""What metrics and runs are called, in every page and table."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from roomwalk.evaluation.metrics import RATES

if TYPE_CHECKING:
    from roomwalk.evaluation.records import RunConfig

_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_METRIC_TITLES = {
    "sr": "SR",
    "sr_finished": "SR, said finished",
    "osr": "OSR",
    "spl": "SPL",
    "ndtw": "nDTW",
    "sdtw": "SDTW",
    "cls": "CLS",
    "ne": "NE ({unit})",
    "tl": "TL ({unit})",
    "steps": "Steps",
}


def metric_titles(length_unit: str, leading: Iterable[str] = ()) -> dict[str, str]:
    names = leading_first(leading, _METRIC_TITLES)
    return {name: _METRIC_TITLES[name].format(unit=length_unit) for name in names}


def leading_first(leading: Iterable[str], others: Iterable[str]) -> list[str]:
    """A table leads with the metrics by which its benchmark is judged."""
    return list(dict.fromkeys([*(name for name in leading if name in RATES), *others]))


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def marked(name: str, marks: Sequence[str]) -> str:
    return f"{name} ({'; '.join(marks)})" if marks else name


def printable(text: str) -> str:
    """One line, with nothing in it that a terminal would obey."""
    return _UNPRINTABLE.sub("\ufffd", " ".join(text.split()))


def place_name(viewpoint: str, title: str | None) -> str:
    """R2R's viewpoints have no titles, and their ids are too long to read."""
    return title or (viewpoint[:8] if re.fullmatch("[0-9a-f]{32}", viewpoint) else viewpoint)


def run_title(config: "RunConfig") -> str:
    """A user's own agent goes by its class alone."""
    return " with ".join(filter(None, [config.agent.rpartition(":")[2], config.model]))


def source_of(config: "RunConfig") -> str:
    if config.data == "live":
        return "A live walk"
    episodes = config.split or Path(config.episodes_file or "One instruction").name
    return f"{episodes} in {data_name(config.data)}"


def data_name(location: str) -> str:
    """No whole path, since pages and tables get passed on."""
    return "the sample house" if location == "sample" else Path(location).name
