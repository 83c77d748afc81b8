"""Another tool's walk as an episode's record, so that it can be shown and compared."""

from collections.abc import Sequence

from roomwalk.agents.parsing import FINISHED
from roomwalk.evaluation.metrics import measure
from roomwalk.evaluation.records import EpisodeRecord, Option, Step
from roomwalk.world.building import Building
from roomwalk.world.episode import Episode


def predicted_record(building: Building, episode: Episode, path: Sequence[str]) -> EpisodeRecord:
    """A prediction file does not say how a walk ended, so it is taken to have stopped."""
    sights = building.observe_along(path, episode.heading)
    steps = [
        Step(
            viewpoint=sight.viewpoint,
            heading=sight.heading,
            options=[
                Option.model_validate(each, from_attributes=True) for each in sight.candidates
            ],
            choice=FINISHED if ahead is None else ahead,
            route=[] if ahead is None else [ahead],
        )
        for sight, ahead in zip(sights, [*path[1:], None], strict=True)
    ]
    return EpisodeRecord(
        instr_id=episode.instr_id,
        path=list(path),
        end="finished",
        metrics=measure(building.graph, episode.path, path) if episode.has_goal else None,
        scan=episode.scan,
        instruction=episode.instruction,
        heading=episode.heading,
        reference=list(episode.path),
        steps=steps,
    )
