"""What metrics and runs are called, in every page and table."""

import re
from collections.abc import Iterable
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


def marks_of(config: "RunConfig") -> list[str]:
    """What a reader must know before trusting a run's scores."""
    applies = {
        "harness check": config.harness_check,
        "known map": config.map == "known",
        f"{config.episodes:,} of {config.selected_from or 0:,}": config.selected_from,
        "an earlier run's failures": config.failed_in,
        f"the server overrode {', '.join(config.overridden)}": config.overridden,
        "resumed despite changes": config.resumed_despite,
        "trained on R2R": config.trained_on_r2r,
        "text-only": config.text_only and bool(config.model),
    }
    return [mark for mark, is_so in applies.items() if is_so]


def marks_with_progress(config: "RunConfig", ended: int) -> list[str]:
    """For a table or file, which has no room for the page's notice of an unfinished run."""
    planned = config.episodes
    return marks_of(config) + [f"unfinished, {ended:,} of {planned:,} ended"] * (ended < planned)


def notices_of(config: "RunConfig") -> list[str]:
    """The marks that need a sentence."""
    asked = ", ".join(f"{name}={value}" for name, value in config.overridden.items())
    applies = {
        "This agent was given the reference path. Its scores check the harness, and say nothing "
        "about navigation.": config.harness_check,
        "The agent knew the map and every place in it, so its scores are not comparable with "
        "those of agents that explore.": config.map == "known",
        f"This run takes {config.episodes:,} of {config.selected_from or 0:,} episodes, so its "
        "scores are not those of them all.": config.selected_from,
        f"The server refused or ignored {asked}.": asked,
        "The run was resumed despite changes, so its episodes may not be alike: "
        f"{'; '.join(config.resumed_despite)}.": config.resumed_despite,
    }
    return [notice for notice, is_so in applies.items() if is_so]


def marked(name: str, marks: list[str]) -> str:
    return f"{name} ({'; '.join(marks)})" if marks else name


def printable(text: str) -> str:
    """One line, with nothing in it that a terminal would obey."""
    return _UNPRINTABLE.sub("\ufffd", " ".join(text.split()))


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
