"""The benchmarks that share R2R's graphs, and where roomwalk departs from each."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Benchmark:
    name: str
    max_steps: int
    caveat: str | None = None
    """How its official scores differ from ours. Shown and stored with every score."""
    advice: str | None = None
    """What to know before a run."""


R2R = Benchmark("R2R", 15)
FINE_GRAINED_R2R = Benchmark("Fine-Grained R2R", 15)
MAPGPT = Benchmark(
    "MapGPT's subset",
    15,
    caveat="MapGPT's subset includes train paths, so these scores are not val_unseen's. Its SPL "
    "uses the reference path's length; this one uses the shortest way, as R2R's scorer does.",
)
R4R = Benchmark(
    "R4R",
    30,
    caveat="R4R's paths are not shortest, so judge it by CLS, nDTW and SDTW. SPL here uses the "
    "shortest way, as R2R's scorer does; DUET's uses the reference path's length and is higher.",
)
RXR = Benchmark(
    "RxR",
    40,
    caveat="RxR's paths are not always shortest, so judge it by nDTW and SDTW. These scores pool "
    "the languages in the file, and have not been checked against RxR's own scorer.",
    advice="RxR: the observations are English, and the scout and the pruner read only English. "
    "submission.jsonl has the fields of RxR's follower files; that its leaderboard takes them "
    "is unconfirmed.",
)
REVERIE = Benchmark(
    "REVERIE",
    15,
    caveat="REVERIE's official success needs the target object in sight. These scores use R2R's "
    "3 m rule, and are not comparable with published ones.",
    advice="REVERIE: only the navigation is done. The submission's predObjId is -1, for no object.",
)
