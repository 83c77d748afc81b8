"""The `openai/` back end against `transformers serve`, with a real model."""

import csv
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.builders import MINILM, SMOL


@pytest.fixture
def served(downloaded, tmp_path):
    pytest.importorskip("fastapi", reason="transformers serve needs transformers[serving]")
    downloaded(SMOL)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    program = Path(sys.executable).with_name("transformers")
    command = [
        program,
        "serve",
        SMOL,
        "--host",
        "127.0.0.1",
        "--port",
        str(port),
        "--dtype",
        "float32",
    ]
    log = tmp_path / "server.log"
    with log.open("w") as output, subprocess.Popen(command, stdout=output, stderr=output) as server:
        try:
            for _ in range(600):
                assert server.poll() is None, log.read_text()
                with socket.socket() as client:
                    if client.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.5)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.kill()


def test_retrieval_runs_against_a_real_server(cli, served, downloaded, tmp_path):
    downloaded(MINILM)
    result = cli(
        *("run", "--agent", "retrieval", "--model", f"openai/{SMOL}", "--base-url", served),
        *("--limit", 1, "--max-steps", 1, "--set", "max_tokens=16", "--set", "exemplars=1"),
        *("--out", "run"),
    )
    # Sixteen tokens hold no action, so the run stops. The exchange itself must have worked.
    assert result.status == 1 and "gives no valid action" in result.error
    with (tmp_path / "run/paid.csv").open() as file:
        calls = list(csv.DictReader(file))
    assert len(calls) == 3  # The first try, and two corrections.
    assert all(int(call["prompt_tokens"]) > 500 for call in calls)
    assert all(0 < int(call["completion_tokens"]) <= 16 for call in calls)
