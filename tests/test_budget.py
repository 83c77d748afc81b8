"""Against a server that bills all it receives, a command passes its budget by one call at most."""

import time

import httpx2
import pytest

from tests.scripted_server import Raw, ScriptedServer, completion
from tests.serve.serving import serving

# The server bills every request for 100 tokens written, which is a cent.
SETTINGS = {"price_in": 0, "price_out": 100, "max_tokens": 100, "cache": False, "timeout": 0.2}
SET = [word for key, value in SETTINGS.items() for word in ("--set", f"{key}={value}")]
BUDGET, AFFORDABLE = 0.025, 3
USAGE = {"prompt_tokens": 10, "completion_tokens": 100}
SAMPLE = ("--data", "sample", "--agent", "navgpt")
ONE_AT_A_TIME = ("--concurrency", 1)


def never_stop(body):
    schema = body.get("response_format", {}).get("json_schema", {}).get("schema")
    text = f"Action: {schema['properties']['action']['enum'][0]}" if schema else "A room."
    return completion(text, usage=USAGE)


SCRIPTS = {
    "answers": never_stop,
    "drops the connection": lambda _: Raw(0),
    "times out": lambda body: time.sleep(0.4) or never_stop(body),
    "breaks off": lambda _: Raw(200, '{"choices": [{"message": {"content": "Thou'),
    "writes nothing": lambda _: completion(None, usage=USAGE),
}


@pytest.fixture(autouse=True)
def _no_waits(monkeypatch):
    monkeypatch.setattr("roomwalk.llm.server.client.sleep", lambda _: None)


@pytest.fixture(params=SCRIPTS)
def server(request):
    with ScriptedServer(SCRIPTS[request.param]) as running:
        yield running


@pytest.mark.parametrize(
    "command",
    [
        ("run", *SAMPLE, *ONE_AT_A_TIME),
        ("run", *SAMPLE, *ONE_AT_A_TIME, "--limit", 1, "--max-steps", 2, "--repeats", 4),
        ("steptest", *SAMPLE, *ONE_AT_A_TIME),
        ("go", "Go to the kitchen.", *SAMPLE),
        ("sweep", "plan.yaml", "--data", "sample", *ONE_AT_A_TIME),
    ],
    ids=["run", "repeats", "steptest", "go", "sweep"],
)
def test_a_command_stops_at_its_budget(cli, tmp_path, server, command):
    (tmp_path / "plan.yaml").write_text(
        "base: {agent: navgpt, limit: 1, max_steps: 2}\ngrid: {seed: [0, 1, 2, 3]}"
    )
    flags = (*command, *server.flags, *SET, "--budget", BUDGET)
    result = cli(*flags)
    assert (result.status, len(server.requests)) == (1, AFFORDABLE)
    assert "raise --budget" in result.out + result.err
    if command[0] in ("run", "sweep"):  # A second try counts what the first one spent.
        assert (cli(*flags).status, len(server.requests)) == (1, AFFORDABLE)


def test_calls_in_flight_are_all_that_concurrency_adds(cli, tmp_path, server):
    result = cli("run", *SAMPLE, *server.flags, *SET, "--budget", BUDGET, "--concurrency", 4)
    assert result.status == 1
    assert AFFORDABLE <= len(server.requests) < AFFORDABLE + 4
    (paid,) = (file.read_text().splitlines()[1:] for file in tmp_path.glob("runs/*/paid.csv"))
    assert sum(int(line.split(",")[0]) for line in paid) == len(server.requests)


@pytest.mark.parametrize("command", [("run", *SAMPLE), ("sweep", "plan.yaml", "--data", "sample")])
def test_a_second_model_draws_on_the_same_budget_at_its_own_prices(cli, tmp_path, command):
    def script(body):
        if body["model"] == "scripted":
            return never_stop(body)
        # At $0.60 for a million tokens written, this is 1.2 cents.
        return completion("A room.", usage={"prompt_tokens": 1, "completion_tokens": 20_000})

    settings = ["price_in=0", "price_out=0", "history=llm", "history_model=openai/gpt-4o-mini"]
    flags = [word for setting in settings for word in ("--set", setting)]
    (tmp_path / "plan.yaml").write_text("rows: [{agent: navgpt}]")
    with ScriptedServer(script) as server:
        for _ in range(2):  # The second try counts what the first one spent.
            result = cli(*command, *ONE_AT_A_TIME, *server.flags, *flags, "--budget", BUDGET)
            assert "raise --budget" in result.error
            assert sum(body["model"] == "gpt-4o-mini" for body in server.requests) == AFFORDABLE


def test_serve_stops_at_its_budget(server, house):
    seen = house.building("sample_house").observe("hall_entrance", 0).to_dict()
    with serving(agent="navgpt", **server.arguments, settings=SETTINGS, budget=BUDGET) as url:
        for _ in range(6):
            episode = httpx2.post(f"{url}/v1/episodes", json={"instruction": "Go on."}).json()
            answer = httpx2.post(f"{url}/v1/episodes/{episode['id']}/steps", json=seen, timeout=60)
    assert len(server.requests) == AFFORDABLE, answer.text
    assert "budget" in answer.text
