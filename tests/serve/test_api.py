"""The routes and their guards, against the real server."""

import http.client
import io
import json
import math
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from unittest.mock import Mock

import pytest
from PIL import Image

import roomwalk
from roomwalk.encoders.minilm import MULTILINGUAL
from tests.scripted_server import ScriptedServer, completion
from tests.tours.robot_maps import offices, save_map

pytest.importorskip("fastapi")

from fastapi.testclient import TestClient

from roomwalk import Agent, Decision
from roomwalk.agents.base import Notes
from roomwalk.agents.parts.registry import AGENTS, find_agent
from roomwalk.llm.chat import ModelFault, ModelUnavailable
from roomwalk.places import floors
from roomwalk.serve import episodes, guard, walks
from tests.builders import MINILM, FakeModel
from tests.serve.serving import TOKEN

JSON = {"Content-Type": "application/json"}
HALL = {"viewpoint": "hall", "candidates": [{"id": "kitchen", "heading": 5}]}
KITCHEN = {"viewpoint": "kitchen", "candidates": [{"id": "hall", "heading": 180}]}
USAGE = {"prompt_tokens": 1000, "completion_tokens": 1}


class Counting(Agent):
    """Says how often it was asked. The instruction picks its habit."""

    uses_map = True
    count = 0

    def decide(self, observation):
        self.count += 1
        if self.instruction == "slow":
            time.sleep(0.1)
        if self.instruction == "crash":
            raise KeyError("oops")
        route = {"jump": ("attic",), "far": ("kitchen", "hall")}.get(self.instruction)
        notes = Notes(thought=f"{self.instruction} {self.count}")
        return Decision(route or (observation.candidates[0].id,), self.instruction == "stop", notes)


@pytest.fixture
def client(serve):
    return serve(agent=Counting)


def begin(client, instruction="go", **fields):
    """Gives the address of the episode's steps."""
    reply = client.post("/v1/episodes", json={"instruction": instruction, **fields})
    assert reply.status_code == 201, reply.text
    return f"/v1/episodes/{reply.json()['id']}/steps"


def thought(client, steps, seen=HALL, key=""):
    reply = client.post(steps, json=seen, headers={"Idempotency-Key": key})
    return reply.json().get("thought", reply.status_code)


def test_an_episode_from_start_to_end(client):
    steps = begin(client, max_steps=2)
    first = client.post(steps, json=HALL).json()
    assert first.items() >= {"route": ["kitchen"], "stop": False, "probabilities": {}}.items()
    assert thought(client, steps, KITCHEN) == "go 2"
    last = client.post(steps, json=HALL).json()
    assert (last["route"], last["stop"], last["end"]) == ([], True, "max_steps")
    episode = steps.removesuffix("/steps")
    assert [client.delete(episode).status_code for _ in range(2)] == [204, 404]
    assert thought(client, steps) == 404
    assert client.get("/").headers["location"] == "docs"


def test_views_with_no_heading_and_a_broken_map_are_refused(client):
    views = [{"caption": "a stove"}, {"caption": "a bed"}]
    assert client.post(begin(client), json=HALL | {"views": views}).status_code == 422
    for known_map in ([HALL], [HALL, KITCHEN, HALL | {"summary": "another hall"}]):
        reply = client.post("/v1/episodes", json={"instruction": "go", "known_map": known_map})
        assert reply.status_code == 422 and "known_map" in reply.json()["detail"]


def test_an_episode_stops_before_it_would_pass_its_metres(client):
    def seen(place, other, x):
        way = {"id": other, "heading": 0, "distance": 2}
        return {"viewpoint": place, "position": [x, 0], "candidates": [way]}

    def ends(kitchen_x):
        steps = begin(client, max_metres=5)
        walk = [seen("hall", "kitchen", 0), seen("kitchen", "hall", kitchen_x)]
        return [client.post(steps, json=place).json()["end"] for place in walk]

    assert ends(kitchen_x=2) == [None, None]
    assert ends(kitchen_x=3.5) == [None, "max_steps"]  # It drove farther than it was told.
    assert client.post(begin(client, max_metres=5), json=HALL).status_code == 422


def test_a_stop_holds_only_once_its_route_is_walked(client):
    steps = begin(client, "stop")
    assert [thought(client, steps, each) for each in (HALL, HALL, KITCHEN)] == [
        "stop 1",
        "stop 2",
        409,
    ]


def test_a_step_sent_twice_is_taken_once(client):
    steps, other = begin(client, "slow"), begin(client)
    with ThreadPoolExecutor(5) as pool:
        assert set(pool.map(lambda _: thought(client, steps, key="a"), range(5))) == {"slow 1"}
    assert thought(client, steps, KITCHEN, "b") == "slow 2"
    assert thought(client, steps, dict(reversed(HALL.items())), "a") == "slow 1"
    reused = client.post(steps, json=KITCHEN, headers={"Idempotency-Key": "a"})
    assert (reused.status_code, reused.json()["field"]) == (422, "Idempotency-Key")
    assert (thought(client, steps), thought(client, other, key="a")) == ("slow 3", "go 1")


def test_clients_are_not_mixed_up(client):
    def three_steps(number):
        steps = begin(client, f"client {number}")
        return [thought(client, steps, seen, seen["viewpoint"]) for seen in (HALL, KITCHEN, HALL)]

    with ThreadPoolExecutor(20) as pool:
        said = list(pool.map(three_steps, range(20)))
    assert said == [[f"client {number} {count}" for count in (1, 2, 1)] for number in range(20)]


def test_a_bad_observation_is_named_and_the_episode_lives_on(client):
    steps = begin(client)
    for body, field, words in [
        (json.dumps(HALL | {"heading": float("nan")}), "heading", "heading: "),
        (json.dumps(HALL | {"views": [{"image": "?" * 9999}]}), "views[0].image", "not base64"),
        (json.dumps(HALL | {"views": [{}, {"image": "/9j/AAAA"}]}), "views[1].image", "views[1]"),
        (json.dumps(HALL | {"sumary": ""}), "sumary", "Did you mean 'summary'?"),
        (json.dumps(HALL | {"candidates": [{}] * 10**5}), "candidates", "at most 100"),
        ('{"viewpoint": "hall",}', None, "is not JSON"),
        (json.dumps(HALL)[:-1] + ', "candidates": []}', None, "'candidates' twice"),
        ('{"views": [{"heading": 1, "heading": 9}]}', None, "'heading' twice"),
        ("[]", None, "should be a JSON object"),
        ("", None, "The body: "),
    ]:
        reply = client.post(steps, content=body, headers=JSON | {"Idempotency-Key": "a"})
        assert (reply.status_code, reply.json()["field"]) == (422, field)
        assert words in reply.json()["detail"] and len(reply.text) < 200
    assert thought(client, steps, key="a") == "go 1"


def test_a_bad_start_is_named(client):
    for field, value in [
        ("instruction", " "),
        ("instruction", "go " * 9000),
        ("max_steps", 0),
        ("max_steps", 201),
        ("maxsteps", 5),
    ]:
        reply = client.post("/v1/episodes", json={"instruction": "go", field: value})
        assert (reply.status_code, reply.json()["field"]) == (422, field)


def test_a_route_needs_edges_that_the_agent_knows(client):
    for instruction, words in [("jump", "'attic'"), ("far", "'hall'"), ("crash", "KeyError")]:
        reply = client.post(begin(client, instruction), json=HALL)
        assert reply.status_code == 500 and words in reply.json()["detail"]
    assert thought(client, begin(client, "far", known_map=[HALL, KITCHEN])) == "far 1"


def test_after_a_models_fault_the_step_can_be_sent_again(serve, caplog):
    replies = [ModelFault("The model's server is busy."), *["Hm."] * 3, "Action: finished"]

    def script(_):
        if isinstance(reply := replies.pop(0), ModelFault):
            raise reply
        return reply

    client = serve(agent="navgpt", model=FakeModel(script=script))
    steps = begin(client, max_steps=1)
    tries = [client.post(steps, json=HALL, headers={"Idempotency-Key": "a"}) for _ in range(3)]
    assert [each.status_code for each in tries] == [502, 502, 200]
    assert "busy" in caplog.text and "busy" not in tries[0].text
    assert tries[2].json()["end"] == "finished"


@pytest.mark.parametrize("agent", [name for name in AGENTS if find_agent(name).uses_llm])
def test_after_a_models_fault_the_step_is_asked_as_if_for_the_first_time(serve, downloaded, agent):
    if agent == "retrieval":
        downloaded(MINILM)
    calls_left = [-1]

    def script(request):
        calls_left[0] -= 1
        if calls_left[0] == -1:
            raise ModelFault("The model's server is busy.")
        return f"Thought: On.\nAction: {request.choices[0]}" if request.choices else "Is it lit?"

    settings = {"ask_below": 1} if agent == "guided" else {}
    client = serve(agent=agent, model=(model := FakeModel(script=script)), settings=settings)
    ways = [{"id": name, "heading": 90 * turn} for turn, name in enumerate("abc")]
    views = [{"heading": 45 * turn, "caption": "a door"} for turn in range(8)]

    def prompts(fails):
        steps, asked = begin(client, "Walk on, and on."), []
        for here in "xa":
            seen = {
                "viewpoint": here,
                "views": views,
                "candidates": [w for w in ways if w["id"] != here],
            }
            if fails:
                calls_left[0] = 0
                assert thought(client, steps, seen, here) == 502
            model.requests.clear()
            assert client.post(steps, json=seen, headers={"Idempotency-Key": here}).is_success
            asked.append(model.prompts())
        return asked

    assert prompts(fails=True) == prompts(fails=False)


def test_open_episodes_are_limited_and_expire(client, monkeypatch):
    now = [0]
    monkeypatch.setattr(episodes, "MOST_EPISODES", 3)
    monkeypatch.setattr(episodes, "monotonic", lambda: now[0])
    idle, busy, stopped = begin(client), begin(client), begin(client, "stop")
    refused = client.post("/v1/episodes", json={"instruction": "go"})
    assert refused.status_code == 429 and "Retry-After" in refused.headers
    now[0] = 400
    assert (thought(client, stopped), thought(client, busy)) == ("stop 1", "go 1")
    begin(client)
    assert thought(client, stopped) == 404
    now[0] = 601
    assert (thought(client, idle), thought(client, busy)) == (404, "go 2")
    begin(client)


def test_a_large_body_is_refused_before_it_is_sent(client, monkeypatch):
    steps = begin(client)
    connection = http.client.HTTPConnection("127.0.0.1", client.base_url.port, timeout=30)
    connection.request("POST", steps, headers=JSON | {"Content-Length": "16000001"})
    assert connection.getresponse().status == 413
    connection.close()
    monkeypatch.setattr(guard, "MOST_BODY_BYTES", 1000)
    assert client.post(steps, content=iter([b" " * 600] * 2), headers=JSON).status_code == 413
    assert thought(client, steps) == "go 1"


def test_other_sites_are_refused(client):
    """Every request goes to the test's own server: only its headers name another."""
    own = client.base_url.netloc.decode()
    for headers, status in [
        ({"Host": "localhost"}, 201),
        ({"Host": "[::1]:80"}, 201),
        ({"Host": "[::1]"}, 201),
        ({"Origin": f"http://{own}"}, 201),
        ({"Host": "tour.example"}, 403),
        ({"Host": "localhost.example:80"}, 403),
        ({"Origin": "http://tour.example"}, 403),
        ({"Origin": "http://127.0.0.1"}, 403),
        ({"Origin": "null"}, 403),
        ({"Content-Type": "text/plain"}, 415),
    ]:
        reply = client.post("/v1/episodes", json={"instruction": "go"}, headers=headers)
        assert reply.status_code == status, headers


def test_a_token_guards_all_that_is_the_owners(serve, flat, capfd, caplog):
    caplog.set_level("DEBUG", "uvicorn")
    client = serve(agent="stay", data=flat, token=TOKEN)
    for wrong in ("", "Bearer", f"Bearer {TOKEN}x", f"Basic {TOKEN}", "Bearer é".encode()):
        client.headers = {"Authorization": wrong}
        assert client.post("/v1/episodes", json={"instruction": "go"}).status_code == 401
    for path in ("/v1/building", "/v1/photo?building=flat&place=a", f"/v1/building?token={TOKEN}"):
        assert client.get(path).status_code == 401
    assert "flat" not in client.get("/").raise_for_status().text
    client.headers = {"Authorization": f"Bearer {TOKEN}", "Host": "tour.example"}
    assert thought(client, begin(client)) == ""
    logged = [each.getMessage() for each in caplog.records if not each.name.startswith("http")]
    assert TOKEN not in "".join([*capfd.readouterr(), *logged])


@pytest.mark.parametrize(
    ("flags", "token", "words"),
    [
        (["--host", "0.0.0.0"], "", "needs a token in $ROOMWALK_TOKEN"),
        (["--host", "::"], " ", "needs a token"),
        (["--host", ""], "", "needs a token"),
        (["--host", "tour.example"], "", "needs a token"),
        (["--host", "0.0.0.0"], "hunter2", "16 or more"),
    ],
)
def test_any_other_address_needs_a_token(cli, monkeypatch, flags, token, words):
    monkeypatch.setattr("roomwalk.serve.app.listen", lambda *_: pytest.fail("It would listen."))
    monkeypatch.setenv("ROOMWALK_TOKEN", token)
    result = cli("serve", *flags)
    assert result.status == 2 and words in result.error and "hunter2" not in result.err


def test_the_command_prints_its_addresses_and_its_token_only_on_a_terminal(cli, monkeypatch):
    monkeypatch.setattr("uvicorn.Server.run", lambda *_: None)
    monkeypatch.setenv("ROOMWALK_TOKEN", TOKEN)
    result = cli("serve", "--agent", "stay", "--data", "sample", "--port", 0)
    assert result.status == 0 and "The live page: http://127.0.0.1:" in result.out
    assert TOKEN not in result.out + result.err and "$" not in result.out
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    assert (
        f"/#token={TOKEN}" in cli("serve", "--agent", "stay", "--data", "sample", "--port", 0).out
    )


def test_what_the_command_refuses(cli, client, monkeypatch):
    monkeypatch.delenv("ROOMWALK_TOKEN", raising=False)
    monkeypatch.setattr("roomwalk.serve.app.server_of", lambda _: pytest.fail("It would serve."))
    for flags, words in [
        (["--port", client.base_url.port], "Give another --host or --port"),
        (["--port", 70000], "Give another --host or --port"),
        (["--agent", "reference"], "needs a reference path"),
        (["--map", "unknown"], "Add --data"),
        (["--max-steps", 201], "limit is 200"),
        (["--data", "nowhere"], "is not a folder"),
    ]:
        assert words in cli("serve", "--port", 0, "--agent", "stay", *flags).error
    monkeypatch.setattr("roomwalk.extras.find_spec", lambda name: name != "uvicorn" or None)
    assert 'pip install ".[serve]"' in cli("serve").error


def test_the_pages_walks_are_limited_and_end_when_the_visitor_leaves(serve, flat, monkeypatch):
    monkeypatch.setattr(walks, "MOST_WALKS", 1)
    client = serve(agent=Counting, data=flat, max_steps=200)
    walk = {"instruction": "slow", "building": "flat", "start": "a"}
    for unknown in ({"start": "z"}, {"start": ""}, {"earlier_walks": [["z"]]}, {"building": "z"}):
        assert client.post("/v1/walks", json=walk | unknown).status_code == 404
    with client.stream("POST", "/v1/walks", json=walk) as under_way:
        lines = under_way.iter_lines()
        assert json.loads(next(lines))["step"]["thought"] == "slow 1"
        assert client.post("/v1/walks", json=walk).status_code == 429
    for _ in range(100):  # Left alone, the first walk would take twice as long as these tries.
        time.sleep(0.1)
        if (reply := client.post("/v1/walks", json=walk | {"instruction": "stop"})).is_success:
            break
    assert json.loads(reply.text.splitlines()[-1])["path"] == ["a", "b"]


def test_a_burst_of_walks_does_not_pass_the_limit(serve, flat):
    release = threading.Event()

    class Waiting(Agent):
        def decide(self, observation):
            release.wait(60)
            return Decision.finish()

    client, statuses = serve(agent=Waiting, data=flat), []

    def walk(_):
        asked = {"instruction": "go", "start": "a"}
        with client.stream("POST", "/v1/walks", json=asked) as reply:
            statuses.append(reply.status_code)
            if len(statuses) == 50:
                release.set()
            reply.read()

    with ThreadPoolExecutor(50) as pool:
        list(pool.map(walk, range(50)))
    assert (statuses.count(200), statuses.count(429)) == (16, 34)


def test_a_models_error_reaches_the_owner_and_not_the_visitor(serve, flat, caplog):
    secret = "https://models.example refused the key sk-abc***xyz"
    for failure in (ModelFault, ModelUnavailable):

        def script(_, failure=failure):
            raise failure(secret)

        client = serve(agent="navgpt", model=FakeModel(script=script), data=flat)
        caplog.clear()
        reply = client.post("/v1/walks", json={"instruction": "go", "start": "a"})
        assert json.loads(reply.text.splitlines()[-1])["end"] == "error"
        assert "models.example" not in reply.text and secret in caplog.text


def test_a_stalled_upload_is_dropped_and_large_ones_share_a_limit(client, monkeypatch):
    def half_sent(size):
        connection = http.client.HTTPConnection("127.0.0.1", client.base_url.port, timeout=30)
        headers = JSON | {"Content-Length": str(2 * size)}
        connection.request("POST", "/v1/episodes", b" " * size, headers)
        with closing(connection):
            return connection.getresponse().status

    monkeypatch.setattr(guard, "MOST_BYTES_HELD", 120_000)
    assert half_sent(125_000) == 429
    monkeypatch.setattr(guard, "MOST_UPLOAD_SECONDS", 0.2)
    assert half_sent(110_000) == 408  # Not 429: the first body's bytes were given back.
    assert thought(client, begin(client)) == "go 1"


def test_the_budget_is_the_whole_servers(serve):
    with ScriptedServer(lambda _: completion("Action: kitchen", usage=USAGE)) as server:
        prices = {"price_in": 1000, "price_out": 0}  # A dollar a call.
        options = {"model": "openai/x", "base_url": server.url, "settings": prices, "budget": 1.5}
        client = serve(agent="navgpt", **options)
        replies = [client.post(begin(client, f"go {n}"), json=HALL) for n in range(4)]
    assert [reply.status_code for reply in replies] == [200, 200, 402, 402]
    assert len(server.requests) == 2


def test_the_command_keeps_its_budget_on_walks_and_prints_the_cost(cli, flat, monkeypatch):
    answers = []

    def walk_twice(server, _sockets):
        with TestClient(server.config.app, "http://localhost") as client:
            for text in ("go", "go on"):
                reply = client.post("/v1/walks", json={"instruction": text, "start": "a"})
                answers.append(json.loads(reply.text.splitlines()[-1])["answer"])

    monkeypatch.setattr("uvicorn.Server.run", walk_twice)
    with ScriptedServer(lambda _: completion("Action: finished", usage=USAGE)) as server:
        flags = f"--agent navgpt --model openai/x --base-url {server.url} --port 0 --budget 0.5"
        prices = "--set price_in=1000 --set price_out=0"
        result = cli("serve", "--data", flat, *flags.split(), *prices.split())
    assert ["budget" in answer for answer in answers] == [False, True]
    assert len(server.requests) == 1 and "Calls to the model: 1. Cost: $1.00." in result.err


def test_floors_are_inferred_once_for_all_unsure_answers(serve, flat, monkeypatch):
    class Doubting(Agent):
        def decide(self, observation):
            return Decision(stop=True, notes=Notes(choices=["a", "c"]), end="unsure")

    monkeypatch.setattr(floors, "_infer", infer_floors := Mock(wraps=floors._infer))
    client = serve(agent=Doubting, data=flat)
    for _ in range(2):
        reply = client.post("/v1/walks", json={"instruction": "go", "start": "a"})
        choices = json.loads(reply.text.splitlines()[-1])["choices"]
        assert [choice["route"] for choice in choices] == [[], ["b", "c"]]
    assert infer_floors.call_count == 1


def test_a_stored_sphere_is_shown_without_the_vision_extra(tmp_path):
    Image.new("RGB", (64, 32), "red").save(photo := tmp_path / "hall.jpg")
    program = f"""
import pathlib, sys
sys.modules.update(cv2=None, py360convert=None, torch=None, transformers=None)
from roomwalk.places import floors
from roomwalk.serve import app, page
sys.stdout.buffer.write(page._jpeg(page.Panorama((pathlib.Path({str(photo)!r}),))))
"""
    shown = subprocess.run([sys.executable, "-c", program], stdout=subprocess.PIPE, check=True)
    assert Image.open(io.BytesIO(shown.stdout)).size == (64, 32)


def test_a_walk_on_a_robots_map_takes_a_pose_and_gives_poses(serve, tmp_path, downloaded):
    downloaded(MULTILINGUAL)
    save_map(tmp_path, offices(8))
    (tmp_path / "office.yaml").write_text("map: map.yaml\nplaces: {kitchen: [7.0, 5.0]}\n")
    client = serve(data=roomwalk.perceive(tmp_path / "office.yaml", tmp_path / "out").folder)
    asked = {"instruction": "Go to the kitchen.", "pose": [1.0, 1.0, 0.5]}
    last = json.loads(client.post("/v1/walks", json=asked).text.splitlines()[-1])
    assert (last["end"], last["poses"][0]) == ("finished", [1.0, 1.0, 0.5])
    assert math.dist(last["poses"][-1][:2], (7, 5)) < 0.1
    for wrong in ({"pose": [99, 99, 0]}, {"pose": None}, {"start": "kitchen"}, {"heading": 90}):
        assert client.post("/v1/walks", json=asked | wrong).status_code == 422
