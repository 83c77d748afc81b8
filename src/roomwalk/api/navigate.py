"""Loading an agent, and driving it through the caller's own env."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import ParamSpec, Protocol, cast

from roomwalk.agents.base import Agent
from roomwalk.agents.parts.navigator import DEFAULT_MAX_STEPS, Navigator
from roomwalk.api.keywords import takes_options
from roomwalk.evaluation.live_walk import walk_live
from roomwalk.evaluation.loading import agent_spec, load_navigator
from roomwalk.evaluation.options import AgentOptions
from roomwalk.evaluation.rollout import OnStep
from roomwalk.evaluation.run_folder import Run
from roomwalk.report.page import write_report
from roomwalk.world.env import Env
from roomwalk.world.observation import Observation

_Fields = ParamSpec("_Fields")


class _LoadFunction(Protocol[_Fields]):
    def __call__(
        self,
        agent: str | type[Agent] | None = None,
        /,
        *args: _Fields.args,
        **options: _Fields.kwargs,
    ) -> Navigator: ...


def _agent_may_come_first(function: Callable[_Fields, Navigator]) -> _LoadFunction[_Fields]:
    """For type checkers alone."""
    return cast(_LoadFunction[_Fields], function)


@_agent_may_come_first
@takes_options(AgentOptions, without=("map",), positional="agent")
def load_agent(options: AgentOptions) -> Navigator:
    """Load an agent's weights and models once.

    `data` is where default exemplars come from. `budget` covers every walk of the result.
    """
    return load_navigator(agent_spec(options), options)


def navigate(
    navigator: Navigator,
    env: Env,
    instruction: str,
    *,
    max_steps: int = DEFAULT_MAX_STEPS,
    max_metres: float | None = None,
    seed: int = 0,
    known_map: Iterable[Observation] | None = None,
    out: str | Path | None = None,
    on_step: OnStep | None = None,
) -> Run:
    """Follow one command in `env`. A walk that fails or is interrupted keeps its report.

    With `max_metres`, the agent stops before a move that would take it farther than that.
    """
    return walk_live(
        navigator,
        env,
        instruction,
        max_steps,
        max_metres,
        seed,
        known_map or (),
        out,
        on_step,
        write_report,
    )
