"""What metrics and runs are called, in every page and table."""

import re
from pathlib import Path
from typing import TYPE_CHECKING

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


def metric_titles(length_unit: str) -> dict[str, str]:
    return {name: title.format(unit=length_unit) for name, title in _METRIC_TITLES.items()}


def marks_of(config: "RunConfig") -> list[str]:
    """What a reader must know before trusting a run's scores."""
    applies = {
        "harness check": config.harness_check,
        "trained on R2R": config.trained_on_r2r,
        "text-only": config.text_only and bool(config.model),
    }
    return [mark for mark, is_so in applies.items() if is_so]


def marked(name: str, marks: list[str]) -> str:
    return f"{name} ({'; '.join(marks)})" if marks else name


def printable(text: str) -> str:
    """One line, with nothing in it that a terminal would obey."""
    return _UNPRINTABLE.sub("\ufffd", " ".join(text.split()))


def run_title(config: "RunConfig") -> str:
    """A user's own agent goes by its class alone."""
    return " with ".join(filter(None, [config.agent.rpartition(":")[2], config.model]))


def data_name(location: str) -> str:
    """No whole path, since pages and tables get passed on."""
    return "the sample house" if location == "sample" else Path(location).name
