"""The `openai/` back end against `transformers serve`, with a real model."""

import json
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
    assert result.status == 0, result.err
    record = json.loads((tmp_path / "run/episodes.jsonl").read_text())
    # So small a model may well name no valid option; the exchange itself must work.
    assert record["end"] != "error"
    assert record["steps"][0]["reply"]
    assert record["usage"]["prompt_tokens"] > 500
    assert 0 < record["usage"]["completion_tokens"] <= 16 * record["usage"]["calls"]
