"""A run with 20% of its requests failing and 10 kills, against an undisturbed one.

python -m benchmarks.faults [EPISODES]

The scripted model picks an option by a hash of its prompt, so any slip changes a trajectory.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from tests.scripted_server import Raw, ScriptedServer, completion, wanderer

KILLS = 10
FAULTS = {
    "429": Raw(429, {"error": {"code": "rate_limit_exceeded"}}, {"Retry-After": "1"}),
    "500": Raw(500, {"error": "internal"}),
    "503": Raw(503, "overloaded"),
    "reset": Raw(0),
    "no choices": Raw(200, {"choices": []}),
    "null content": completion(None),
    "error in a 200": Raw(200, {"error": {"code": 502}}),
    "not JSON": Raw(200, "<html>"),
    "time-out": None,
}


def start(server, folder, episodes):
    command = [sys.executable, "-m", "roomwalk", "run", "--agent", "navgpt", *server.flags]
    command += [
        "--sample",
        str(episodes),
        "--concurrency",
        "32",
        "--set",
        "timeout=2",
        "--out",
        folder / "run",
    ]
    environment = os.environ | {"ROOMWALK_CACHE": str(folder / "cache")}
    return subprocess.Popen(
        command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )


def walks(folder):
    records = map(json.loads, (folder / "run/episodes.jsonl").read_text().splitlines())
    return sorted((each["instr_id"], each["path"], each["end"]) for each in records)


def main(episodes=100):
    rng, served = random.Random(0), Counter()

    def flaky(body):
        if rng.random() >= 0.2:
            served["answered"] += 1
            return wanderer(body)
        kind = rng.choice(list(FAULTS))
        served[kind] += 1
        return FAULTS[kind] or time.sleep(3) or Raw(0)

    with tempfile.TemporaryDirectory() as scratch:
        calm, stormy = Path(scratch) / "calm", Path(scratch) / "stormy"
        with ScriptedServer(wanderer) as server:
            assert start(server, calm, episodes).wait() == 0
            needed = len(server.requests)
        with ScriptedServer(flaky, keep_requests=False) as server:
            for answers in sorted(rng.sample(range(1, needed * 9 // 10), KILLS)):
                process, before = start(server, stormy, episodes), served["answered"]
                while served["answered"] < max(answers, before + 1):
                    assert process.poll() is None, "The run ended before it could be killed."
                    time.sleep(0.002)
                process.kill()
                process.wait()
            assert start(server, stormy, episodes).wait() == 0
        same = walks(calm) == walks(stormy)
    answered = served.pop("answered")
    print(
        f"{KILLS} kills; {served.total()} of {served.total() + answered} requests failed: "
        f"{dict(served)}"
    )
    print(
        f"{answered} answers for the {needed} needed. Trajectories {'equal' if same else 'DIFFER'}."
    )
    return not same


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
