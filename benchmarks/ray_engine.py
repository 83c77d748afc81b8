"""A run on a two-node Ray cluster on loopback, with one worker killed, against a local run.

python -m benchmarks.ray_engine [EPISODES]
"""

import json
import os
import signal
import sys
import tempfile
from pathlib import Path

import roomwalk
from tests.scripted_server import ScriptedServer, wanderer
from tests.two_nodes import two_node_cluster, worker_pids


def main(episodes=200):
    killed = []

    def script(body):
        if len(server.requests) >= episodes and not killed:
            killed.append(None)
            os.kill(worker_pids()[0], signal.SIGKILL)
        return wanderer(body)

    arguments = {"agent": "navgpt", "sample": episodes, "settings": {"cache": False}}
    with tempfile.TemporaryDirectory() as scratch:
        with two_node_cluster(), ScriptedServer(script) as server:
            spread = roomwalk.run(
                **arguments, **server.arguments, engine="ray", out=Path(scratch) / "ray"
            )
        with ScriptedServer(wanderer) as calm:
            local = roomwalk.run(**arguments, **calm.arguments, out=Path(scratch) / "local")
        first, second = (
            json.loads((each.folder / "submission.json").read_text()) for each in (spread, local)
        )
    print(
        f"{len(first)} episodes, {len(killed)} worker killed. "
        f"Trajectories {'equal' if first == second else 'DIFFER'}."
    )
    return first != second or not killed


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
