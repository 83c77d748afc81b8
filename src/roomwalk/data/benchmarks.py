"""The benchmarks that share R2R's graphs. To add one, subclass `Benchmark` and list it below."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from roomwalk.data.formats.bounding_boxes import BOXES_FILE, find_boxes, read_object_viewpoints
from roomwalk.data.formats.fields import listed_viewpoints, tidy
from roomwalk.world.episode import R2R, SUBMISSION, Benchmark, Episode
from roomwalk.world.graph import Graph

_Entries = dict[str, dict[str, object]]
_GoalReader = Callable[[Episode, Mapping[str, object]], Episode]


class FineGrainedR2R(Benchmark):
    name = "Fine-Grained R2R"
    other_keys = R2R.other_keys | {"newinstructions", "chunkview"}

    def recognises(self, record: Mapping[str, object], file: Path) -> bool:
        return "newinstructions" in record


class MapGPTSubset(Benchmark):
    name = "MapGPT's subset"
    caveat = (
        "MapGPT's subset includes train paths, so these scores are not val_unseen's. Its SPL "
        "uses the reference path's length; this one uses the shortest way, as R2R's scorer does."
    )

    def recognises(self, record: Mapping[str, object], file: Path) -> bool:
        return "mapgpt" in file.name.lower()


class R4R(Benchmark):
    name = "R4R"
    max_steps = 30
    other_keys = R2R.other_keys | {
        "firstpathid",
        "secondpathid",
        "shortestpath",
        "shortestpathdistance",
    }
    leading_metrics = ("ndtw", "sdtw", "cls")
    caveat = (
        "R4R's paths are not shortest, so judge it by CLS, nDTW and SDTW. SPL here uses the "
        "shortest way, as R2R's scorer does; DUET's uses the reference path's length and is higher."
    )

    def recognises(self, record: Mapping[str, object], file: Path) -> bool:
        return "firstpathid" in record


class RxR(Benchmark):
    name = "RxR"
    max_steps = 40
    leading_metrics = ("ndtw", "sdtw")
    caveat = (
        "These scores pool RxR's languages that are in the file. RxR's own scorer takes edge "
        "lengths from Matterport's .house files, which these match to about a millimetre."
    )
    advice = (
        "RxR: the observations are English, and the scout and the pruner read only English. "
        "submission.jsonl has the fields of RxR's follower files; that its leaderboard takes them "
        "is unconfirmed."
    )
    wraps_headings = False
    other_keys = R2R.other_keys | {"language", "annotatorid", "editdistance", "timedinstruction"}

    def recognises(self, record: Mapping[str, object], file: Path) -> bool:
        return "instructionid" in record and "language" in record

    def scoring_graph(self, graph: Graph) -> Graph:
        return graph.between_centres

    def episode_id(self, predicted_id: str) -> str:
        # HAMT and its kin put the path's id before RxR's.
        return predicted_id.rpartition("_")[2]

    def submission(self, episode: Episode, path: Sequence[str], graph: Graph) -> _Entries:
        instr_id = int(episode.instr_id) if episode.instr_id.isdecimal() else episode.instr_id
        own: _Entries = {"submission.jsonl": {"instruction_id": instr_id, "path": [*path]}}
        return super().submission(episode, path, graph) | own


class Reverie(Benchmark):
    """A walk succeeds if the target object is in sight from where it ends."""

    name = "REVERIE"
    leading_metrics = ("sr", "spl", "osr")
    other_keys = R2R.other_keys | {"objid", "instructionsl", "ix"}
    advice = (
        "REVERIE: only the navigation is done. The submission's predObjId is -1, for no object."
    )

    def recognises(self, record: Mapping[str, object], file: Path) -> bool:
        # Its test records have no objId, and are the only ones with an id and no goal.
        path = listed_viewpoints(record.get("path"))
        has_no_goal = isinstance(path, list) and len(path) == 1 and "goalviewpoints" not in record
        return "objid" in record or (has_no_goal and record.keys() >= {"id", "instructions"})

    def as_r2r(self, record: dict[str, object]) -> dict[str, object]:
        # Its path_id is R2R's, and several of its records share one.
        return record | {"pathid": record["id"]} if "id" in record else record

    def goal_reader(self, folders: Sequence[Path]) -> _GoalReader:
        boxes, read_once = find_boxes(folders), cache(read_object_viewpoints)

        def with_goals(episode: Episode, record: Mapping[str, object]) -> Episode:
            if "objid" not in record or episode.goal_viewpoints:
                return episode
            if not boxes:
                raise LookupError(
                    f"is REVERIE's, whose goals are in {BOXES_FILE}, and that is neither beside "
                    "the episodes nor in the data folder. `roomwalk data fetch` gets it."
                )
            target = tidy(str(record["objid"])).removesuffix(".0")  # pandas makes 7 into 7.0.
            if not (goals := read_once(boxes).get((episode.scan, target))):
                raise LookupError(
                    f"its object {target} is nowhere in sight in {boxes}. "
                    "Use the boxes of the same version of REVERIE."
                )
            return replace(episode, goal_viewpoints=goals)

        return with_goals

    def submission(self, episode: Episode, path: Sequence[str], graph: Graph) -> _Entries:
        entry = super().submission(episode, path, graph)[SUBMISSION]
        return {SUBMISSION: entry | {"predObjId": -1}}


class ReverieByDistance(Reverie):
    """Only in runs that 0.1 stored, which used this rule when it had no boxes."""

    name = "REVERIE by the 3 m rule"
    caveat = "These are not REVERIE's scores: they use R2R's 3 m rule, and not its boxes."


BENCHMARKS = {
    benchmark.name: benchmark
    for benchmark in (
        RxR(),
        Reverie(),
        ReverieByDistance(),
        R4R(),
        FineGrainedR2R(),
        MapGPTSubset(),
        R2R,
    )
}
"""A record belongs to the first that recognises it."""


def submission_files(
    walks: Iterable[tuple[Episode, Sequence[str]]], graph_of: Callable[[str], Graph]
) -> dict[str, str]:
    """The text of each file that the leaderboards take, by its name."""
    files: dict[str, list[str]] = {SUBMISSION: []}
    for episode, path in walks:
        entries = episode.benchmark.submission(episode, path, graph_of(episode.scan))
        for name, entry in entries.items():
            files.setdefault(name, []).append(json.dumps(entry, ensure_ascii=False))
    return {
        name: ("\n".join(entries) if name.endswith(".jsonl") else f"[{', '.join(entries)}]") + "\n"
        for name, entries in files.items()
    }
