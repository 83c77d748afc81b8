"""One episode: observe, ask the agent, move, record."""

from collections.abc import Callable

from roomwalk.agents.base import Agent, Decision, Notes
from roomwalk.agents.conversation import DECIDING, Call, Conversation
from roomwalk.agents.parsing import FINISHED
from roomwalk.errors import RoomwalkError
from roomwalk.evaluation.records import Option, Step
from roomwalk.world.building import Building
from roomwalk.world.graph import Graph
from roomwalk.world.observation import Observation


class IllegalMove(RoomwalkError):
    """The agent's decision cannot be walked."""


def walk(
    agent: Agent,
    llm: Conversation,
    building: Building,
    observation: Observation,
    max_steps: int,
    record: Callable[[Step], None],
) -> None:
    """Record each step, up to a stop or the limit. One that fails is recorded, then raised."""
    stood_at = {observation.viewpoint}
    for _ in range(max_steps):
        try:
            decision = agent.decide(observation)
            _check(decision, observation.viewpoint, stood_at, building.graph)
        except Exception:
            record(_step(observation, None, llm.take_calls()))
            raise
        record(_step(observation, decision, llm.take_calls()))
        if decision.stop:
            return
        *_, came_from, here = (observation.viewpoint, *decision.route)
        stood_at.add(here)
        observation = building.observe(here, building.graph.heading_after(came_from, here))


def _check(decision: object, here: str, stood_at: set[str], graph: Graph) -> None:
    """A route may use only edges that the agent has seen: those of places where it has stood."""
    if not isinstance(decision, Decision) or not (decision.route or decision.stop):
        raise IllegalMove(
            f"The agent returned {decision!r}. Return Decision.move(id) or Decision.finish()."
        )
    for viewpoint in decision.route:
        if here not in stood_at or viewpoint not in graph.links[here]:
            raise IllegalMove(
                f"The agent walked from {here} to {viewpoint!r}, which is no edge that it has "
                "seen. Move to one of observation.candidates."
            )
        here = viewpoint


def _step(observation: Observation, decision: Decision | None, calls: list[Call]) -> Step:
    deciding = next((call for call in reversed(calls) if call.purpose == DECIDING), None)
    return Step(
        viewpoint=observation.viewpoint,
        heading=round(observation.heading, 2),
        options=[
            Option(
                id=each.id,
                heading=round(each.heading, 1),
                elevation=round(each.elevation, 1),
                distance=None if each.distance is None else round(each.distance, 2),
                sector=each.sector,
            )
            for each in observation.candidates
        ],
        choice=decision and (FINISHED if decision.stop else decision.route[-1]),
        route=list(decision.route) if decision else [],
        other_calls=[call for call in calls if call is not deciding],
        **(deciding.model_dump(exclude={"purpose"}) if deciding else {}),
        **vars(decision.notes if decision else Notes()),
    )
