"""The numbers on the page's first screen, and the rows of its episode list."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import TypeVar

from roomwalk.evaluation.results import FAILURES, EpisodeResult, scores_of
from roomwalk.llm.chat import Usage
from roomwalk.report.naming import metric_titles

_Key = TypeVar("_Key", str, int)


def overview(results: Sequence[EpisodeResult], length_unit: str) -> dict[str, object]:
    scores = scores_of(results)
    failures = Counter(each.failure for each in results)
    return {
        "unit": length_unit,
        "scored": scores.episodes,
        "metrics": [
            {"name": name, "title": title, "mean": mean, "interval": scores.intervals.get(name)}
            for name, title in metric_titles(length_unit).items()
            if (mean := getattr(scores, name)) is not None
        ],
        "failures": [
            {"name": name, "count": failures[name], **wording._asdict()}
            for name, wording in FAILURES.items()
        ],
        "buildings": _breakdown(results, lambda each: each.episode.scan),
        "lengths": _breakdown(results, _reference_moves),
        "ends": Counter(each.outcome.end for each in results),
        "usage": asdict(sum((each.outcome.usage for each in results), Usage())),
        "cached_calls": sum(each.outcome.cached_usage.calls for each in results),
        "seconds": sum(each.outcome.seconds for each in results),
    }


def list_row(result: EpisodeResult) -> dict[str, object]:
    outcome, metrics = result.outcome, result.outcome.metrics
    unscored = "error" if outcome.end == "error" else "unscored"
    return {
        "id": outcome.instr_id,
        "building": result.episode.scan,
        "instruction": result.episode.instruction,
        "result": result.failure or ("success" if metrics else unscored),
        "end": outcome.end,
        "length": _reference_moves(result),
        "moves": len(outcome.path) - 1,
        "tokens": outcome.usage.prompt_tokens + outcome.usage.completion_tokens,
        **{
            name: round(getattr(metrics, name), 2)
            for name in ("ne", "tl", "spl", "ndtw")
            if metrics
        },
    }


def _reference_moves(result: EpisodeResult) -> int:
    return len(result.episode.path) - 1


def _breakdown(
    results: Sequence[EpisodeResult], key_of: Callable[[EpisodeResult], _Key]
) -> list[dict[str, object]]:
    groups: dict[_Key, list[EpisodeResult]] = defaultdict(list)
    for result in results:
        if result.outcome.metrics:
            groups[key_of(result)].append(result)
    return [
        {"key": key, "interval": scores.intervals.get("sr")}
        | scores.model_dump(include={"episodes", "sr", "spl", "ne"})
        for key in sorted(groups)
        for scores in [scores_of(groups[key])]
    ]
