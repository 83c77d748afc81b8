"""The calls that `planner` and `guided` share: lettered options, a tracked plan, a choice."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from roomwalk.agents.base import Briefing, Notes, Supplies
from roomwalk.agents.parts.conversation import Choice, Truncation, keeping, lettered
from roomwalk.agents.parts.history import History, Move
from roomwalk.agents.parts.landmarks import Describer
from roomwalk.agents.parts.parsing import FINISHED
from roomwalk.agents.parts.surroundings import Surroundings, passed_by
from roomwalk.agents.parts.templates import PromptSettings
from roomwalk.agents.parts.wording import metres, rise, side_phrase
from roomwalk.errors import MissingData
from roomwalk.llm.chat import Message
from roomwalk.perception.looking import candidate_view, is_in_view
from roomwalk.world.geometry import SECTOR_NAMES
from roomwalk.world.observation import Candidate, Observation
from roomwalk.world.place_map import PlaceMap, ways_along

_STOP_AT = f"{FINISHED} at "


class LookSettings(PromptSettings):
    look: bool = False
    """Show the model each candidate's picture. Needs pictures, and a vision model on a server."""

    def require_pictures(self, supplies: Supplies) -> None:
        if self.look and not (supplies.has_pictures or supplies.is_live):
            raise MissingData(
                "Setting look=true needs pictures, and this data has only text. "
                "Use a building that `roomwalk perceive` made, or Matterport's skyboxes."
            )

    def pictures(self, observation: Observation, options: Mapping[str, str]) -> dict[str, bytes]:
        """By label, the view toward each option that is a neighbour in sight, if `look` is set."""
        ways = {
            way.id: way
            for way in observation.candidates
            if self.look and is_in_view(observation, way)
        }
        return {
            label: candidate_view(observation, ways[option])
            for label, option in options.items()
            if option in ways
        }


@dataclass(frozen=True)
class LetteredOption:
    label: str
    text: str


class PlannerPrompt:
    """Serves one episode. Tell `history` of every step, and ask at some or all of them."""

    def __init__(self, briefing: Briefing, settings: LookSettings) -> None:
        self._instruction, self._llm, self._settings = briefing.instruction, briefing.llm, settings
        self.history = History(PlaceMap.of(briefing.known_map) if briefing.known_map else None)
        self.describer = Describer(briefing.instruction)
        self._around = Surroundings(self.describer)
        self._truncation = Truncation()
        self._plan: list[str] = []
        self._sub_goals: dict[int, int] = {}
        """By the index of a move."""
        self._lines: list[str] = []

    def choose_step(
        self, observation: Observation, options: Sequence[str], steps_left: int, notes: Notes
    ) -> Choice:
        """`options` are viewpoints to walk to, or `finished at ID`. To stop here is added."""
        labelled = lettered(options)
        notes.labels = {option: label for label, option in labelled.items()}
        moves = self.history.moves
        self._lines += map(self._line, range(len(self._lines), len(moves)))
        with keeping(notes):
            choice = self._truncation.fit(
                lambda: self._ask(observation, labelled, steps_left), len(moves)
            )
        self._plan = self._plan or split_plan(choice.fields.get("Plan", ""), self._instruction)
        number = re.search(r"\d{1,3}", choice.fields.get("Progress", ""))
        if number and 0 < (sub_goal := int(number[0])) <= len(self._plan):
            self._sub_goals[len(moves)] = sub_goal
            notes.memory = f"Sub-goal {sub_goal} of {len(self._plan)}: {self._plan[sub_goal - 1]}"
        notes.reply_fields |= {name: text for name, text in choice.fields.items() if name == "Plan"}
        notes.warnings += self._truncation.warnings
        return choice

    def choose_route(
        self,
        observation: Observation,
        walks: Sequence[Sequence[Observation]],
        notes: Notes,
        *,
        with_turns: bool,
        others: Mapping[str, str],
    ) -> Choice:
        """Among whole walks on a known map, each named by its end, and `others` by their texts."""
        texts = {walk[-1].viewpoint: self._walk(walk, with_turns) for walk in walks} | {**others}
        labelled = lettered(texts)
        notes.labels = {
            _STOP_AT + end: label for label, end in labelled.items() if end not in others
        }
        places = self.history.map.observations.values()
        pictures: dict[str, bytes] = {}
        for label, walk in zip(labelled, walks, strict=False):
            pictures |= self._settings.pictures(walk[-2], {label: walk[-1].viewpoint})
        prompt = self._llm.templates.render(
            "planner_routes",
            instruction=self._instruction,
            observation=observation,
            here=self._around.place(observation),
            rooms=sorted({self.describer.room(place) for place in places} - {""}) if others else [],
            offers=[LetteredOption(label, texts[option]) for label, option in labelled.items()],
            pictures=list(pictures),
        )
        message = Message("user", prompt, tuple(pictures.values()))
        with keeping(notes):
            return self._llm.choose([message], labelled | {FINISHED: FINISHED})

    def _ask(self, observation: Observation, labelled: dict[str, str], steps_left: int) -> Choice:
        moves, forgotten = self.history.moves, self._truncation.forgotten
        pictures = self._settings.pictures(observation, labelled)
        ways = [way for move in moves for way in self._ways_walked(move)]
        last_seen = self._last_sightings(observation)
        system, user = self._llm.templates.messages(
            "planner_system",
            "planner_step",
            instruction=self._instruction,
            plan=self._plan,
            start=self._around.place(moves[0].start, things=2) if moves else None,
            log=self._lines[forgotten:],
            forgotten=forgotten,
            observation=observation,
            here=self._around.place(observation),
            unseen_sectors=[
                name
                for name, sector in zip(SECTOR_NAMES, observation.sectors, strict=True)
                if not sector.seen
            ],
            landmarks=self.describer.landmarks(observation),
            out_of_sight=[
                f"{kind}, last seen at {_place_name(number)}"
                for kind, number in last_seen.items()
                if number is not None and number < len(moves)
            ],
            never_seen=[kind for kind, number in last_seen.items() if number is None],
            walked=_extent(ways) if ways and self.history.map.has_scale else "",
            steps_left=steps_left,
            offers=self._offers(observation, labelled),
            pictures=list(pictures),
            is_last=steps_left == 1,
        )
        fields = ("Progress", "Thought") if self._plan else ("Plan", "Progress", "Thought")
        messages = [system, replace(user, images=tuple(pictures.values()))]
        return self._llm.choose(messages, labelled | {FINISHED: FINISHED}, fields=fields)

    def _last_sightings(self, observation: Observation) -> dict[str, int | None]:
        """For each room and thing that the instruction names, the last place that saw it."""
        last_seen: dict[str, int | None] = dict.fromkeys(self.describer.wanted)
        for number, place in enumerate([*(move.start for move in self.history.moves), observation]):
            seen = {
                mention.kind
                for sector in place.sectors
                for mention in self.describer.seen_in(sector)
            }
            seen.add(self.describer.room(place))
            for kind in last_seen:
                # A "table" may be the "dining table" that the route means, or the other way round.
                if kind in seen or any(
                    _is_one_of(kind, other) or _is_one_of(other, kind) for other in seen
                ):
                    last_seen[kind] = number
        return last_seen

    def _offers(self, observation: Observation, labelled: dict[str, str]) -> list[LetteredOption]:
        labels = {option: label for label, option in labelled.items()}
        near = {way.id: way for way in observation.candidates if way.id in labels}
        offers: dict[str, str] = {}
        for label, option in labelled.items():
            if (way := near.get(option)) is None:
                text = self._far_option(observation, option)
            else:
                passed = passed_by(way, list(near.values()))
                remarks = [
                    self._around.heading(observation, way),
                    f"past {labels[passed.id]}" if passed else "",
                    *self._remarks(observation, way),
                ]
                text = f"{', '.join(filter(None, remarks))}: {self._view(observation, way)}"
            # With no scale, two links can be drawn at one spot of a photo.
            offers[f"{text} (another way, {label})" if text in offers else text] = label
        return [LetteredOption(label, text) for text, label in offers.items()]

    def _remarks(self, observation: Observation, way: Candidate) -> list[str]:
        history = self.history
        if history.was_blocked(way.id):
            return ["blocked when you tried"]
        if way.id in history.path:
            return [f"back to {self._name(way.id)}"]
        earlier = (place for place in history.path if place != observation.viewpoint)
        was_open = any(way.id in history.map.neighbours(place) for place in earlier)
        return [self._crossing(observation, way), "was open earlier" * was_open]

    def _crossing(self, observation: Observation, way: Candidate) -> str:
        """A map tells what lies beyond, so with one there is no need to guess."""
        is_known = way.id in self.history.map.observations
        return "" if is_known else self._around.crossing(observation, way)

    def _far_option(self, observation: Observation, option: str) -> str:
        known = self.history.map
        viewpoint = option if option in known.numbers else option.removeprefix(_STOP_AT)
        length = known.routes_from(observation.viewpoint).length(viewpoint)
        walk = f", {metres(length)} in all" if known.has_scale else ""
        if viewpoint in self.history.path:
            there = self._around.place(known.observations[viewpoint], things=2)
            stop = " and stop" * (viewpoint != option)
            return f"back to {self._name(viewpoint)}{stop}{walk}: {there}"
        if (seen := self.history.last_seen(viewpoint)) is None:
            return f"go to a place on your map{walk}"
        place, way = seen
        turn = ", ".join(
            filter(
                None,
                [f"{side_phrase(way.heading)} as you faced there", self._around.height(place, way)],
            )
        )
        view = self._view(place, way, things=2)
        return f"back to {self._name(place.viewpoint)}, then {turn}{walk}: {view}"

    def _view(self, observation: Observation, way: Candidate, things: int = 3) -> str:
        """What is there, if the agent has been there or has a map; else what is seen that way."""
        if there := self.history.map.observations.get(way.id):
            return str(self._around.place(there, things=2 if way.id in self.history.path else 3))
        return str(self._around.view(observation, way, things))

    def _name(self, viewpoint: str) -> str:
        """A place is called after the last move that ended there."""
        return _place_name(len(self.history.path) - 1 - self.history.path[::-1].index(viewpoint))

    def _line(self, index: int) -> str:
        move = self.history.moves[index]
        if move.way and (move.as_decided or not move.route):
            chosen = ", ".join(self._around.view(move.start, move.way, things=2).things)
            done = self._around.heading(move.start, move.way) + (
                f", toward {chosen}" if chosen else ""
            )
        elif move.as_decided:
            done = self._way_back(index)
        else:
            done = move.text().lower()
        place = self._around.place(move.end, things=0)
        arrival = "" if move.blocked else f"; reached {_place_name(index + 1)}"
        if place.room or place.title:
            arrival += f"; still in {place}" if move.blocked else f", {place}"
        goal = None if move.overruled else self._sub_goals.get(index)
        return done + arrival + (f" (sub-goal {goal})" if goal else "")

    def _way_back(self, index: int) -> str:
        """Told as it was offered: from the last place stood in that had the way in sight."""
        move = self.history.moves[index]
        for number in reversed(range(index)):
            place = self.history.moves[number].start
            for way in place.candidates:
                if way.id == move.end.viewpoint:
                    return f"back to {_place_name(number)}, then {self._around.heading(place, way)}"
        return move.text().lower()

    def _ways_walked(self, move: Move) -> list[Candidate]:
        if move.way:
            return [move.way]
        end = move.end.viewpoint
        route = move.route[: move.route.index(end) + 1] if end in move.route else ()
        return ways_along(self.history.map.walk(move.start, route))

    def _walk(self, walk: Sequence[Observation], with_turns: bool) -> str:
        ways = ways_along(walk)
        end = self._around.place(walk[-1], things=5)
        if with_turns:
            passed = [self._around.place(place, things=1) for place in walk[1:-1]]
            moves = zip(walk, ways, [*passed, end], strict=False)
            return "; ".join(
                f"{self._around.heading(here, way)} to {place}" for here, way, place in moves
            )
        if not self.history.map.has_scale:
            return f"{end}; {len(ways)} {'move' if len(ways) == 1 else 'moves'} away"
        return f"{end}; {_extent(ways)}"


def split_plan(written: str, instruction: str) -> list[str]:
    """The model's numbered sub-goals or, if it gave none, the instruction's own sentences."""
    goals = re.split(r"(?:^|\s|\")\(?\d{1,2}[.):]\s", written)[1:]
    if len(goals) < 2:
        goals = re.split(r"[.;!]\s+|,?\s+(?:and\s+)?then\s+", instruction)
    return [" ".join(goal.split()).strip(' ",.;[]') for goal in goals if goal.strip()]


def _is_one_of(kind: str, wider: str) -> bool:
    return kind.endswith(f" {wider}")


def _place_name(moves: int) -> str:
    return f"place {moves}" if moves else "the start"


def _extent(ways: Sequence[Candidate]) -> str:
    height = sum(map(rise, ways))
    level = f", {metres(abs(height))} {'up' if height > 0 else 'down'}" if abs(height) > 0.5 else ""
    return metres(sum(way.distance or 0 for way in ways)) + level
