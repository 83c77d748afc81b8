"""What metrics and runs are called, in every page and table."""

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from roomwalk.evaluation.records import RunConfig

HARNESS_CHECK = "harness check"
TRAINED = "trained on R2R"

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
        HARNESS_CHECK: config.harness_check,
        TRAINED: config.trained_on_r2r,
        "text-only": config.text_only and bool(config.model),
    }
    return [mark for mark, is_so in applies.items() if is_so]


def run_title(config: "RunConfig") -> str:
    """A user's own agent goes by its class alone."""
    return " with ".join(filter(None, [config.agent.rpartition(":")[2], config.model]))


def data_name(location: str) -> str:
    """No whole path, since pages and tables get passed on."""
    return "the sample house" if location == "sample" else Path(location).name
