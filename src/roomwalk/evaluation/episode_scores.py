"""The scores of a set of episodes, with what must be known to read them."""

from collections.abc import Sequence

from roomwalk.evaluation.metrics import Metrics
from roomwalk.evaluation.statistics import Scores, average
from roomwalk.world.data_folder import DataFolder
from roomwalk.world.episode import Episode


def score_episodes(
    data: DataFolder, scored: Sequence[tuple[Episode, Metrics]], absent: int
) -> Scores:
    scores = average([metrics for _, metrics in scored], [each.route for each, _ in scored])
    has_scale = all(data.graph(scan).has_scale for scan in {each.scan for each, _ in scored})
    caveats = dict.fromkeys(each.benchmark.caveat for each, _ in scored)
    return scores.model_copy(
        update={
            "absent": absent,
            "length_unit": "m" if has_scale else "hops",
            "caveat": " ".join(filter(None, caveats)) or None,
        }
    )
