"""What a benchmark decides. The defaults are R2R's; data/benchmarks.py has all the others."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from roomwalk.world.graph import Graph

if TYPE_CHECKING:
    from roomwalk.world.episode import Episode


@dataclass(frozen=True)
class Benchmark:
    name: ClassVar[str] = "R2R"
    max_steps: ClassVar[int] = 15
    leading_metrics: ClassVar[tuple[str, ...]] = ("sr", "spl")
    caveat: ClassVar[str | None] = None
    """How its official scores differ from ours. Shown and stored with every score."""
    advice: ClassVar[str | None] = None
    """What to know before a run."""
    id_fields: ClassVar[tuple[str, ...]] = ("path_id", "id")
    """The first of these that a record has names its instructions, as NAME_0, NAME_1 and so on."""
    wraps_headings: ClassVar[bool] = True
    """Its headings are within a full turn, so a larger one must be in degrees by mistake."""

    def recognises(self, record: Mapping[str, object], file: Path) -> bool:
        """Whether a record is one of its own. Keys are in lower case, with no underscores."""
        return True

    def episode_id(self, predicted_id: str) -> str:
        """The episode that another tool's prediction is for."""
        return predicted_id

    def submission(
        self, episode: "Episode", path: Sequence[str], graph: Graph
    ) -> dict[str, dict[str, object]]:
        """A walk's entry in each file of a submission, by the file's name."""
        headings = [episode.heading, *(graph.heading_after(*move) for move in pairwise(path))]
        trajectory = [
            [viewpoint, round(math.radians(heading), 4), 0.0]
            for viewpoint, heading in zip(path, headings, strict=True)
        ]
        return {SUBMISSION: {"instr_id": episode.instr_id, "trajectory": trajectory}}


R2R = Benchmark()
SUBMISSION = "submission.json"
