"""A language model decides what a command means."""

import math
import re

from roomwalk.agents.parts.conversation import TRIES, Choice, Conversation, InvalidReply
from roomwalk.llm.chat import Message
from roomwalk.places.description import Description
from roomwalk.places.moves import read_legs
from roomwalk.places.plan import NOT_UNDERSTOOD, Follow, Move, Plan, Reply, Visit
from roomwalk.world.graph import Graph

_FIELDS = ("Thought", "Plan", "Say")
_ACTIONS = ("follow", "move", "stay", "not_understood")
_ACTIONS_ON_A_MAP = ("go", "unsure", "not_found", *_ACTIONS)
_NUMBERS = re.compile(r"\d{1,6}((\s*,\s*|\s+or\s+)\d{1,6})*")
_LONGEST_ANSWER = 400


def ask_model(
    llm: Conversation, instruction: str, building: Description | None, graph: Graph | None
) -> Plan:
    """With no map, it only tells the kinds of command apart."""
    messages: tuple[Message, ...] = llm.templates.messages(
        "command_system", "command_step", instruction=instruction, building=building
    )
    for _ in range(TRIES):
        choice = llm.choose(messages, _ACTIONS_ON_A_MAP if building else _ACTIONS, fields=_FIELDS)
        if plan := _plan(choice, building, graph):
            return plan
        correction = llm.templates.render("command_correction")
        messages += (Message("assistant", choice.reply), Message("user", correction))
    raise InvalidReply(f"The model gave no plan that could be used in {TRIES} tries.")


def _plan(choice: Choice, building: Description | None, graph: Graph | None) -> Plan | None:
    written = choice.fields.get("Plan", "").strip(" .\"'`*")
    said = " ".join(choice.fields.get("Say", "").split())[:_LONGEST_ANSWER]
    match choice.option:
        case "follow":
            return Follow()
        case "move":
            return Move(legs) if (legs := read_legs(written.lower())) else None
        case "stay":
            return Reply("finished", said or "Staying here.", thought=choice.thought)
        case "not_understood":
            return Reply("not_understood", said or NOT_UNDERSTOOD.answer, thought=choice.thought)
        case "not_found":
            return Reply("not_found", said or "I found no such place.", thought=choice.thought)
    assert building and graph
    if not (stops := _stops(written, building.viewpoints)):
        return None
    if choice.option == "unsure":
        choices = tuple(dict.fromkeys(place for stop in stops for place in stop))
        return Reply("unsure", said or "Which do you mean?", choices, choice.thought)
    places = [building.viewpoints[building.here - 1]]
    for stop in stops:
        distance, nearest = min(zip(graph.distances_from(places[-1], stop), stop, strict=True))
        if math.isinf(distance):
            return Reply("not_found", "No way leads there from here.", thought=choice.thought)
        places.append(nearest)
    return Visit(tuple(places[1:]), thought=choice.thought)


def _stops(written: str, viewpoints: list[str]) -> list[list[str]]:
    """Each stop's places. Nothing, unless the text is only numbers from the list."""
    if not _NUMBERS.fullmatch(written):
        return []
    stops = [[int(number) for number in stop.split("or")] for stop in written.split(",")]
    if not all(1 <= number <= len(viewpoints) for stop in stops for number in stop):
        return []
    return [[viewpoints[number - 1] for number in stop] for stop in stops]
