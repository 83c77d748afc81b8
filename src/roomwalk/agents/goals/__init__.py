"""In a perceived building whose map is known: find the place that a command names, and go there."""

import threading
from collections import deque
from collections.abc import Collection
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from roomwalk.agents.base import Decision, Notes
from roomwalk.agents.parts.parsing import FINISHED
from roomwalk.world.building import Building
from roomwalk.world.graph import Routes
from roomwalk.world.observation import Observation

if TYPE_CHECKING:
    from roomwalk.agents.goals.commands import Command
    from roomwalk.agents.goals.place_search import Fit, PlaceSearch

# Of places that fit as well as the best, to within these, the nearest is taken.
_AS_GOOD_ODDS, _AS_GOOD_WORDS, _AS_GOOD_ODDS_IF_NAMED = 0.6, 0.06, 5.0
_CONTEXT_WEIGHT = 0.5
_SURE_OF_ROUTE_END = 0.7
_LEAST_SHOWN, _MOST_SURE = 0.01, 0.99

_searches: deque[tuple[Building, "PlaceSearch"]] = deque(maxlen=4)
_loading = threading.Lock()


@dataclass(frozen=True)
class _Ranking:
    fit: "Fit"
    chances: dict[str, float]
    """For each place. What they lack of 1 is the chance that there is no such place."""
    best: list[str]
    """The places that fit about equally well; none if there is no such place."""


def warm_up(building: Building) -> None:
    """Load now what the first command in this building would."""
    if _is_perceived(building):
        _search_of(building).warm_up()


def plan_goal(
    instruction: str,
    known_map: Building,
    observation: Observation,
    blocked: Collection[tuple[str, str]] = (),
) -> Decision | None:
    """The shortest way there and a stop, or a stop which says that there is no such place.

    None leaves the instruction to an agent that follows routes: the building is text alone, the
    instruction names no place, or it gives directions and its end is in doubt. `blocked` holds
    the ways, each as from and to, that are not to be tried.
    """
    here = observation.viewpoint
    if not _is_perceived(known_map) or here not in known_map.scenes:
        return None
    from roomwalk.agents.goals.commands import Command, read_command

    if not (command := read_command(instruction)):
        return None
    ranking = _rank(command, known_map, here)
    confidence = min(sum(ranking.chances[name] for name in ranking.best), _MOST_SURE)
    if command.is_route and (len(ranking.best) != 1 or confidence < _SURE_OF_ROUTE_END):
        return None
    if not ranking.best:
        can_tell = _search_of(known_map).can_see
        return _decline(command, ranking, known_map, here) if can_tell else None

    edges = _open_ways(known_map, observation, blocked)
    path = [here]
    for places in [
        *(_rank(Command(via), known_map, here).best for via in command.via),
        ranking.best,
    ]:
        routes = Routes(edges, path[-1])
        path += routes.to(min(places, key=routes.length)) if places else ()
    if path[-1] not in ranking.best:
        answer = f"{_called(known_map, ranking.best[0])} fits, but no open way leads there."
        return Decision(stop=True, end="not_found", notes=_notes(ranking, here, answer=answer))
    end = path[-1]
    arrival = "Arrived at" if path[1:] else "Already at"
    notes = _notes(
        ranking,
        here,
        answer=f"{arrival} {_called(known_map, end)}, {confidence:.0%} sure.",
        thought=_reason(command, ranking, known_map, end),
        room=known_map.scenes[end].room,
        confidence=round(confidence, 2),
    )
    return Decision(tuple(path[1:]), stop=True, notes=notes)


def _is_perceived(building: Building) -> bool:
    """Matterport's own skyboxes come with R2R's text, and routes are the scout's work there."""
    pictures = next(iter(building.scenes.values())).pictures
    return pictures is not None and pictures.layout == "equirectangular"


def _search_of(building: Building) -> "PlaceSearch":
    from roomwalk.agents.goals.place_search import PlaceSearch

    with _loading:
        for known, search in _searches:
            if known is building:
                return search
        _searches.append((building, search := PlaceSearch(building)))
        return search


def _rank(command: "Command", building: Building, here: str) -> _Ranking:
    from roomwalk.agents.goals.place_search import as_tie_break

    search, names = _search_of(building), np.array(list(building.scenes), object)
    fit = search.fit(command.target, command.is_loose)
    scores = fit.scores
    if command.context:
        context = search.fit(command.context, is_loose=False).scores
        # In a route, the room counts even where the spot in it cannot be made out.
        scores = scores + (_CONTEXT_WEIGHT * context if command.is_route else as_tie_break(context))
    if command.is_route:
        scores = np.where(names == here, -np.inf, scores)
    top = scores.argmax()
    as_good = scores >= scores[top] - _AS_GOOD_ODDS
    if fit.is_named[top] and not command.context:
        alike = fit.by_words >= fit.by_words[top] - _AS_GOOD_WORDS
        as_good = alike & (scores >= scores[top] - _AS_GOOD_ODDS_IF_NAMED)
    chances = np.exp(scores - np.logaddexp.reduce([0, *scores]))
    best = list(names[as_good & (scores > 0)])
    if command.near and best[1:]:
        landmark = names[search.fit(command.near, is_loose=False).scores.argmax()]
        best = [min(best, key=lambda name: building.graph.distance(name, landmark))]
    return _Ranking(fit, dict(zip(names, chances.tolist(), strict=True)), best)


def _open_ways(
    building: Building, observation: Observation, blocked: Collection[tuple[str, str]]
) -> dict[str, dict[str, float]]:
    here, offered = observation.viewpoint, {way.id for way in observation.candidates}
    return {
        start: {
            end: link.length
            for end, link in links.items()
            if (start, end) not in blocked and (start != here or end in offered)
        }
        for start, links in building.graph.links.items()
    }


def _decline(command: "Command", ranking: _Ranking, building: Building, here: str) -> Decision:
    fit = ranking.fit
    nearest = list(building.scenes)[int((fit.scores + 0.01 * fit.by_sight).argmax())]
    wanted = command.target
    if command.is_loose:
        wanted = min(fit.names).split(" ", 1)[-1] if fit.names else f'match for "{wanted}"'
    verb = "are" if wanted.endswith("s") and not wanted.endswith("ss") else "is"
    notes = _notes(
        ranking,
        here,
        answer=f"There {verb} no {wanted} here; the nearest match is {_called(building, nearest)}.",
        thought=f'Neither the tour\'s words nor any view fits "{command.target}".',
        room=building.scenes[here].room,
    )
    return Decision(stop=True, end="not_found", notes=notes)


def _reason(command: "Command", ranking: _Ranking, building: Building, end: str) -> str:
    fit, at = ranking.fit, list(building.scenes).index(end)
    reasons = [f'the tour says "{fit.labels[at]:.80}"'] if fit.by_words[at] >= 0.5 else []
    reasons += ["its photo looks like it"] if fit.by_sight[at] > 0 else []
    reason = " and ".join(reasons) or "nowhere else comes closer"
    choice = f" It is the nearest of {len(ranking.best)} that do." if ranking.best[1:] else ""
    return f'{_called(building, end)} fits "{command.target}": {reason}.{choice}'


def _notes(ranking: _Ranking, here: str, **said: object) -> Notes:
    probabilities = {
        FINISHED if name == here else f"{FINISHED} at {name}": round(chance, 4)
        for name, chance in ranking.chances.items()
        if chance >= _LEAST_SHOWN
    }
    return Notes.model_validate({"decided_by": "goal", "probabilities": probabilities, **said})


def _called(building: Building, name: str) -> str:
    scene = building.scenes[name]
    title = (scene.title or name).replace("_", " ")
    return title if scene.room in title.lower() else f"{title} ({scene.room})"
