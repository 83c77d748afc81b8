"""Running an agent on a set of episodes, or on one command, in stored buildings."""

from collections.abc import Callable
from typing import Any, ParamSpec, Protocol, cast, overload

from roomwalk.api.keywords import takes_options
from roomwalk.evaluation.estimate import Estimate
from roomwalk.evaluation.evaluate import estimate_with, go_with, run_with
from roomwalk.evaluation.options import GoOptions, RunOptions
from roomwalk.evaluation.run_folder import Run
from roomwalk.report.page import write_report

_Fields = ParamSpec("_Fields")


class _RunFunction(Protocol[_Fields]):
    @overload
    def __call__(self, *, repeats: int, **options: Any) -> list[Run]: ...  # type: ignore[overload-overlap]
    @overload
    def __call__(self, *args: _Fields.args, **options: _Fields.kwargs) -> Run: ...


def _list_only_with_repeats(function: Callable[_Fields, Run | list[Run]]) -> _RunFunction[_Fields]:
    """For type checkers alone."""
    return cast(_RunFunction[_Fields], function)


@_list_only_with_repeats
@takes_options(RunOptions)
def run(options: RunOptions) -> Run | list[Run]:
    """Evaluate an agent, as `roomwalk run` does. Called again, it goes on where it stopped.

    The keywords are that command's flags. With `repeats`, it returns a run for each seed.
    """
    runs = run_with(options, write_report)
    return runs if options.repeats else runs[0]


@takes_options(RunOptions)
def estimate(options: RunOptions) -> Estimate:
    """The calls, tokens and cost of that `run`, without loading or calling its language model."""
    return estimate_with(options)


@takes_options(GoOptions)
def go(instruction: str, options: GoOptions) -> Run:
    """Follow one command from the place `start`, facing `heading` degrees clockwise from north.

    The keywords are the flags of `roomwalk go`. An agent that can use a map gets one by default.
    """
    return go_with(instruction, options, write_report)
