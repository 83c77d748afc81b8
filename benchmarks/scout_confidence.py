"""Is the scout right as often as it says? Also fits the lines of agents/scout.py's `CALIBRATION`.

    python -m benchmarks.scout_confidence [--split val_seen] [--sample 500] [--fit]

R2R is read from $ROOMWALK_DATA. Fit only on val_seen.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np

import roomwalk
from benchmarks.scout_tracks import write_tours
from roomwalk.agents import scout
from roomwalk.data.folder import DataFolder

BANDS = ((0, 0.5), (0.5, 0.75), (0.75, 0.9), (0.9, 1.01))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--split", default="val_seen")
    parser.add_argument("--sample", type=int, default=500)
    parser.add_argument("--fit", action="store_true", help="fit new lines to the raw confidence")
    given = parser.parse_args()
    if given.fit:
        scout.CALIBRATION.update(dict.fromkeys(scout.CALIBRATION, (1, 0)))
    with tempfile.TemporaryDirectory() as name:
        work, data = Path(name), DataFolder()
        tours = {"data": work / "tours", "episodes": write_tours(data, given.split, work / "tours")}
        for is_known, has_scale in scout.CALIBRATION:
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
            if given.fit:
                from roomwalk.training.places.ranker import platt_scaling

                said = said.clip(scout.LEAST_DOUBT, 1 - scout.LEAST_DOUBT)
                line = platt_scaling(np.log(said / (1 - said)), is_right, np.ones(len(said)))
                print(f"  slope and offset: {line.round(2)}")


if __name__ == "__main__":
    main()
