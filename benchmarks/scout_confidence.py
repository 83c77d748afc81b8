"""Is the scout right as often as it says?

    python -m benchmarks.scout_confidence [--split val_seen] [--sample 500]

R2R is read from $ROOMWALK_DATA.
"""

import argparse
import tempfile
from itertools import product
from pathlib import Path

import numpy as np

import roomwalk
from benchmarks.scout_tracks import write_tours
from roomwalk.data.folder import DataFolder

BANDS = ((0, 0.5), (0.5, 0.75), (0.75, 0.9), (0.9, 1.01))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--split", default="val_seen")
    parser.add_argument("--sample", type=int, default=500)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        work, data = Path(name), DataFolder()
        tours = {"data": work / "tours", "episodes": write_tours(data, given.split, work / "tours")}
        for has_scale, is_known in product((True, False), (False, True)):
            run = roomwalk.run(
                **({"split": given.split} if has_scale else tours),
                sample=given.sample,
                map="known" if is_known else "unknown",
                out=work / f"{is_known}{has_scale}",
            )
            stops = [episode for episode in run.episodes() if episode.end == "finished"]
            said = np.array([episode.steps[-1].confidence for episode in stops])
            is_right = np.array([episode.metrics.sr > 0 for episode in stops])
            cells = [is_right[(low <= said) & (said < high)] for low, high in BANDS]
            shares = " | ".join(f"{cell.sum()} of {len(cell)}" for cell in cells)
            print(f"| map known: {is_known}, scale: {has_scale} | {shares} |", flush=True)


if __name__ == "__main__":
    main()
