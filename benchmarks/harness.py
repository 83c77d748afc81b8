"""What the harness itself costs, against a scripted server that walks val_unseen's reference paths.

python -m benchmarks.harness [concurrency] [overhead] [commands] [scaling]

Each run is the real command in its own process, with an empty reply cache, and includes its report.
"""

import json
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from roomwalk.data.folder import DataFolder
from tests.scripted_server import ScriptedServer, reference_walker

ROOMWALK = [sys.executable, "-m", "roomwalk"]
BARE_LOOP = """
import json, sys, openai
client = openai.OpenAI(base_url=sys.argv[1], api_key="none", max_retries=0)
for line in open(sys.argv[2]):
    body = json.loads(line)
    switch = {"chat_template_kwargs": body.pop("chat_template_kwargs")}
    client.chat.completions.create(**body, extra_body=switch).choices[0].message.content
"""


@dataclass
class Cost:
    seconds: float
    cpu_seconds: float
    megabytes: float


def measured(*command):
    """Through a small parent, since a child's peak memory starts at that of its parent."""
    watcher = (
        "import resource, subprocess, sys, time\n"
        "started = time.perf_counter()\n"
        "subprocess.run(sys.argv[1:], check=True, capture_output=True)\n"
        "used = resource.getrusage(resource.RUSAGE_CHILDREN)\n"
        "print(time.perf_counter() - started, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)"
    )
    with tempfile.TemporaryDirectory() as cache:
        environment = os.environ | {"ROOMWALK_CACHE": cache}
        printed = subprocess.check_output(
            [sys.executable, "-c", watcher, *map(str, command)], env=environment
        )
    return Cost(*map(float, printed.split()))


def navgpt(server, *flags):
    with tempfile.TemporaryDirectory() as out:
        cost = measured(*ROOMWALK, "run", "--agent", "navgpt", *server.flags, *flags, "--out", out)
        metrics = json.loads((Path(out) / "metrics.json").read_text())
    assert metrics["sr"] == 100, metrics
    return cost, metrics["usage"]["calls"]


def concurrency(script):
    with ScriptedServer(script, delay=1.0, keep_requests=False) as server:
        cost, calls = navgpt(server, "--concurrency", 64)
    print(
        f"{calls} calls of 1 s, 64 at once: {cost.seconds:.0f} s, "
        f"{cost.seconds / (calls / 64):.2f} times the ideal"
    )


def overhead(script):
    with ScriptedServer(script) as server, tempfile.NamedTemporaryFile("w") as requests:
        ours, calls = navgpt(server, "--concurrency", 1)
        requests.writelines(json.dumps(body) + "\n" for body in server.requests)
        requests.flush()
        server.keep_requests = False
        bare = measured(sys.executable, "-c", BARE_LOOP, server.url, requests.name)
    print(
        f"CPU a call: {1000 * ours.cpu_seconds / calls:.2f} ms, against "
        f"{1000 * bare.cpu_seconds / calls:.2f} ms "
        f"for a bare SDK loop: {ours.cpu_seconds / bare.cpu_seconds:.2f} times"
    )


def commands(_script):
    with tempfile.TemporaryDirectory() as out:
        measured(*ROOMWALK, "run", "--agent", "reference", "--out", out)
        for command in (["score", Path(out) / "submission.json"], ["--help"]):
            best = min(measured(*ROOMWALK, *command).cpu_seconds for _ in range(3))
            print(f"roomwalk {command[0]}: {best:.2f} s of CPU")


def scaling(script):
    with ScriptedServer(script, keep_requests=False) as server:
        few, many = (navgpt(server, "--sample", count)[0] for count in (234, 2340))
    print(
        f"2,340 episodes against 234: {many.cpu_seconds / few.cpu_seconds:.1f} times the CPU, and "
        f"{many.megabytes / few.megabytes:.2f} times the memory ({many.megabytes:.0f} MB)"
    )


if __name__ == "__main__":
    benchmarks = {each.__name__: each for each in (concurrency, overhead, commands, scaling)}
    walker = reference_walker(DataFolder().split("val_unseen"))
    for name in sys.argv[1:] or benchmarks:
        benchmarks[name](walker)
