"""What the base install must run. `.ci/run` starts this with the Python of a clean venv.

It needs nothing but that venv: no pytest, and no roomwalk from the checkout.
"""

import shutil
import subprocess
import sys
import tempfile
from contextlib import chdir
from importlib.util import find_spec
from pathlib import Path

from scripted_server import ScriptedServer, wanderer

import roomwalk

STORED = Path(__file__).resolve().parent / "stored"


def command(*arguments, status=0):
    print("$ roomwalk", *arguments, flush=True)
    line = [sys.executable, "-m", "roomwalk", *map(str, arguments)]
    done = subprocess.run(line, capture_output=True, text=True)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout + done.stderr


def check_commands():
    command("run", "--data", "sample", "--out", "scout")
    scout = roomwalk.Run("scout")
    assert scout.metrics.is_complete and scout.metrics.sr > 50
    assert (scout.folder / "report.html").is_file()
    assert f"{scout.metrics.sr:.2f}" in command(
        "score", "scout/submission.json", "--data", "sample"
    )
    command("run", "--data", "sample", "--agent", "random", "--out", "random")
    command("compare", "scout", "random")

    shutil.copytree(STORED / "v2/building", "building")
    command("go", "Go to the den.", "--data", "building", "--from", "hall", "--out", "go")
    assert next(roomwalk.Run("go").episodes()).path == ["hall", "den"]

    with ScriptedServer(wanderer) as server:
        flags = ("--data", "sample", "--limit", 2, "--agent", "retrieval", *server.flags)
        command("run", *flags, "--out", "retrieval")
    retrieval = roomwalk.Run("retrieval")
    assert server.requests and retrieval.metrics.is_complete
    assert all(episode.steps[0].pruned_sectors for episode in retrieval.episodes())


def check_demo():
    demo = STORED.parents[1] / "examples/demo.py"
    printed = subprocess.check_output([sys.executable, demo], text=True)
    assert "ended at bathroom_sink. The goal was bathroom_sink." in printed, printed


def check_missing_extras():
    needs = {
        "train": ["train", "scout"],
        "serve": ["serve"],
        "local": ["run", "--data", "sample", "--agent", "navgpt", "--model", "hf/any/model"],
    }
    for extra, arguments in needs.items():
        assert f'pip install ".[{extra}]"' in command(*arguments, status=2)


if __name__ == "__main__":
    assert Path(roomwalk.__file__).is_relative_to(sys.prefix), "roomwalk is not the wheel's"
    assert not any(map(find_spec, ["torch", "transformers", "sentence_transformers"]))
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        check_demo()
        check_commands()
        check_missing_extras()
    print("The base install works.")
