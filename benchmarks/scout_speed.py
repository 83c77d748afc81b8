"""The scout on all of val_unseen, report included, against another checkout of roomwalk.

git worktree add /tmp/before COMMIT
python -m benchmarks.scout_speed /tmp/before [FLAGS FOR THIS CHECKOUT]

Each run is the real command from an empty cache. They take turns; the best of $ROUNDS (2) counts.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import roomwalk


def timed(checkout, flags):
    with tempfile.TemporaryDirectory() as scratch:
        environment = os.environ | {"PYTHONPATH": str(checkout / "src"), "ROOMWALK_CACHE": scratch}
        command = [sys.executable, "-m", "roomwalk", "run", *flags, "--out", f"{scratch}/run"]
        started = time.perf_counter()
        subprocess.run(command, env=environment, check=True, capture_output=True)
        seconds = time.perf_counter() - started
        return seconds, {each.instr_id: each.path for each in roomwalk.Run(command[-1]).episodes()}


if __name__ == "__main__":
    contenders = [(Path(sys.argv[1]), []), (Path(__file__).parents[1], sys.argv[2:])]
    rounds = [
        [timed(*each) for each in contenders] for _ in range(int(os.environ.get("ROUNDS", 2)))
    ]
    before, now = (min(seconds for seconds, _ in each) for each in zip(*rounds, strict=True))
    (_, old_paths), (_, paths) = rounds[0]
    same = sum(path == old_paths[name] for name, path in paths.items())
    print(f"{now:.1f} s against {before:.1f} s: {now / before:.0%}.")
    print(f"{same:,} of {len(paths):,} paths are the same.")
