"""Running an agent on a set of episodes, or on one instruction."""

import logging
import math
from collections.abc import Mapping
from pathlib import Path

from roomwalk.agents.base import Agent
from roomwalk.api.casting import Cast, assemble, cast
from roomwalk.api.execution import Pace, execute, fresh_folder
from roomwalk.api.selection import Selection, require_positive, select, select_instruction
from roomwalk.cluster import uses_ray
from roomwalk.errors import InputError
from roomwalk.evaluation.estimate import Estimate, rehearse
from roomwalk.evaluation.player import OnStep
from roomwalk.evaluation.run_folder import Run
from roomwalk.llm.chat import ChatModel
from roomwalk.world.benchmarks import R2R

log = logging.getLogger(__name__)

DEFAULT_MAX_STEPS = R2R.max_steps
_BLIND_AGENTS = ("stay", "random", "reference")
_SERVER_CONCURRENCY = 4
_SCOUT_CONCURRENCY = 4


def run(
    *,
    data: str | Path | None = None,
    split: str | None = None,
    episodes: str | Path | None = None,
    agent: str | type[Agent] | None = None,
    model: str | ChatModel | None = None,
    base_url: str | None = None,
    settings: Mapping[str, object] | None = None,
    limit: int | None = None,
    sample: int | None = None,
    seed: int = 0,
    max_steps: int | None = None,
    concurrency: int | None = None,
    budget: float | None = None,
    engine: str = "local",
    out: str | Path | None = None,
    on_step: OnStep | None = None,
) -> Run:
    """Evaluate an agent, as `roomwalk run` does. Called again, it goes on where it stopped."""
    require_positive(max_steps=max_steps, concurrency=concurrency)
    roles = cast(agent, model, base_url, settings or {})
    _check_budget(budget, roles)
    on_ray = uses_ray(engine)
    if on_ray and on_step:
        raise InputError("--watch cannot follow episodes on a cluster. Drop it, or --engine ray.")
    chosen = select(data, split, episodes, limit, sample, seed, _needs_text(roles))
    max_steps = max_steps or chosen.max_steps
    _advise(chosen, max_steps)
    concurrency = concurrency or (1 if on_step else _usual_concurrency(roles, on_ray))
    pace = Pace(concurrency, budget, on_ray, on_step)
    return execute(roles, chosen, seed, max_steps, pace, out)


def estimate(
    *,
    data: str | Path | None = None,
    split: str | None = None,
    episodes: str | Path | None = None,
    agent: str | type[Agent] | None = None,
    model: str | ChatModel | None = None,
    base_url: str | None = None,
    settings: Mapping[str, object] | None = None,
    limit: int | None = None,
    sample: int | None = None,
    seed: int = 0,
    max_steps: int | None = None,
) -> Estimate:
    """The calls, tokens and cost of that `run`, without loading or calling its language model."""
    require_positive(max_steps=max_steps)
    roles = cast(agent, model, base_url, settings or {})
    chosen = select(data, split, episodes, limit, sample, seed, _needs_text(roles))
    max_steps = max_steps or chosen.max_steps
    player, _ = assemble(roles, chosen, seed, max_steps, rehearsing=True)
    thinking_tokens = roles.model_settings.thinking_tokens * roles.model_settings.thinking
    direct = rehearse(player, chosen.episodes, stopping=True)
    longest = rehearse(player, chosen.episodes, stopping=False, thinking_tokens=thinking_tokens)
    return Estimate(
        len(chosen.episodes), direct, longest, *map(roles.prices.cost, (direct, longest))
    )


def go(
    instruction: str,
    *,
    data: str | Path | None = None,
    start: str | None = None,
    heading: float = 0.0,
    agent: str | type[Agent] | None = None,
    model: str | ChatModel | None = None,
    base_url: str | None = None,
    settings: Mapping[str, object] | None = None,
    seed: int = 0,
    max_steps: int | None = None,
    out: str | Path | None = None,
    on_step: OnStep | None = None,
) -> Run:
    """Follow one instruction from a viewpoint, facing `heading` degrees clockwise from north."""
    require_positive(max_steps=max_steps)
    roles = cast(agent, model, base_url, settings or {})
    if roles.agent is None:
        raise InputError("The reference agent needs a reference path. Choose another --agent.")
    chosen = select_instruction(data, instruction, start, heading)
    out = out or fresh_folder("go")
    return execute(roles, chosen, seed, max_steps or DEFAULT_MAX_STEPS, Pace(on_step=on_step), out)


def _usual_concurrency(roles: Cast, on_ray: bool) -> int:
    if roles.server:
        return _SERVER_CONCURRENCY
    return _SCOUT_CONCURRENCY if roles.agent_name == "scout" and not on_ray else 1


def _needs_text(roles: Cast) -> bool:
    return roles.agent_name not in _BLIND_AGENTS


def _advise(chosen: Selection, max_steps: int) -> None:
    """Said before anything is loaded or paid for."""
    episodes = chosen.episodes
    for benchmark in dict.fromkeys(episode.benchmark for episode in episodes):
        if benchmark.advice:
            log.info(benchmark.advice)
        if benchmark.caveat:
            log.warning(benchmark.caveat)
    if aimless := sum(not episode.has_goal for episode in episodes):
        log.info(
            f"{aimless} of the {len(episodes)} episodes have no goal. They are walked for "
            "submission.json, and not scored."
        )
    if longer := sum(len(episode.path) > max_steps for episode in episodes):
        log.warning(
            f"The reference paths of {longer} episodes take more than {max_steps} steps, counting "
            "the stop. Raise --max-steps to let an agent follow them."
        )


def _check_budget(budget: float | None, roles: Cast) -> None:
    if budget is None:
        return
    if not 0 < budget < math.inf:
        raise InputError(f"--budget is {budget}. Give US dollars, above 0.")
    if roles.model and roles.prices.price_in is None:
        raise InputError(
            f"--budget needs the prices of {roles.model_name}, in dollars for a million tokens. "
            "Add --set price_in=N --set price_out=N."
        )
