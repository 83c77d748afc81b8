"""The routes and their guards, against the real server."""

import http.client
import json
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

pytest.importorskip("fastapi")

from roomwalk import Agent, Decision
from roomwalk.agents.base import Notes
from roomwalk.agents.parts.registry import AGENTS, find_agent
from roomwalk.llm.chat import ModelFault
from roomwalk.serve import episodes, guard, page
from tests.builders import MINILM, FakeModel
from tests.serve.serving import TOKEN

JSON = {"Content-Type": "application/json"}
HALL = {"viewpoint": "hall", "candidates": [{"id": "kitchen", "heading": 5}]}
KITCHEN = {"viewpoint": "kitchen", "candidates": [{"id": "hall", "heading": 180}]}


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


@pytest.mark.parametrize("facing", [0, 90])
def test_the_reply_warns_of_angles_in_radians(client, facing):
    def warnings(*headings):
        ways = [
            {"id": name, "heading": each}
            for name, each in zip(("kitchen", "b", "c"), headings, strict=False)
        ]
        seen = {"viewpoint": "hall", "heading": facing, "candidates": ways}
        return client.post(begin(client), json=seen).json()["warnings"]

    assert "look like radians" in warnings(-1.57, 1.57, 3.14)[0]
    assert "look like radians" in warnings(-0.8, 2.3)[0]
    assert warnings(-90, 90, 180) == warnings(2.3) == []


@pytest.mark.parametrize(
    ("views", "ways", "warns"),
    [((270, 90), (4.7, 1.6), 1), ((4.7, 1.6), (270, 90), 1), ((0,), (270, 2), 0)],
)
def test_views_and_ways_may_each_be_in_radians(client, views, ways, warns):
    seen = {
        "viewpoint": "hall",
        "views": [{"heading": each} for each in views],
        "candidates": [{"id": "kitchen", "heading": ways[0]}, {"id": "b", "heading": ways[1]}],
    }
    assert str(client.post(begin(client), json=seen).json()["warnings"]).count("radians") == warns


@pytest.mark.parametrize(
    ("way", "thing", "named"), [(2.5, 1.2, []), (250, 1.2, ["way"]), (2.5, 120, ["object"])]
)
def test_the_reply_warns_of_distances_in_centimetres(client, way, thing, named):
    seen = {
        "viewpoint": "hall",
        "candidates": [{"id": "kitchen", "heading": 90, "distance": way}],
        "views": [{"objects": [{"name": "lamp", "distance": thing}]}],
    }
    warnings = client.post(begin(client), json=seen).json()["warnings"]
    assert [each.split()[2] for each in warnings if "in metres" in each] == named


def test_the_reply_warns_of_a_stop_that_was_the_only_option(serve):
    scout = serve(agent="scout")
    reply = scout.post(begin(scout), json=HALL | {"candidates": []}).json()
    assert reply["stop"] and "may be no arrival" in reply["warnings"][0]


def test_the_reply_warns_of_several_views_with_no_heading(client):
    def warnings(*views):
        return client.post(begin(client), json=HALL | {"views": views}).json()["warnings"]

    stove, bed = {"caption": "a stove"}, {"caption": "a bed"}
    assert "2 views at 'hall' have no heading" in warnings(stove, bed)[0]
    assert warnings(stove, bed | {"heading": 0}) == []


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


def test_after_a_models_fault_the_step_can_be_sent_again(serve):
    replies = [ModelFault("The model's server is busy."), *["Hm."] * 3, "Action: finished"]

    def script(_):
        if isinstance(reply := replies.pop(0), ModelFault):
            raise reply
        return reply

    client = serve(agent="navgpt", model=FakeModel(script=script))
    steps = begin(client, max_steps=1)
    tries = [client.post(steps, json=HALL, headers={"Idempotency-Key": "a"}) for _ in range(3)]
    assert [each.status_code for each in tries] == [502, 502, 200]
    assert "busy" in tries[0].text and tries[2].json()["end"] == "finished"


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


def test_the_command_prints_its_addresses_and_not_its_token(cli, monkeypatch):
    monkeypatch.setattr("uvicorn.Server.run", lambda *_: None)
    monkeypatch.setenv("ROOMWALK_TOKEN", TOKEN)
    result = cli("serve", "--agent", "stay", "--data", "sample", "--port", 0)
    assert result.status == 0 and "The live page: http://127.0.0.1:" in result.out
    assert TOKEN not in result.out + result.err


def test_what_the_command_refuses(cli, client, monkeypatch):
    monkeypatch.delenv("ROOMWALK_TOKEN", raising=False)
    for flags, words in [
        (["--port", client.base_url.port], "Give another --host or --port"),
        (["--port", 70000], "Give another --host or --port"),
        (["--agent", "reference"], "needs a reference path"),
        (["--map", "unknown"], "Add --data"),
        (["--max-steps", 201], "limit is 200"),
        (["--data", "nowhere"], "is not a folder"),
    ]:
        assert words in cli("serve", "--port", 0, "--agent", "stay", *flags).error
    monkeypatch.setattr("roomwalk.cli.serve.find_spec", lambda name: name != "uvicorn")
    assert 'pip install ".[serve]"' in cli("serve").error


def test_the_pages_walks_are_limited_and_end_when_the_visitor_leaves(serve, flat, monkeypatch):
    monkeypatch.setattr(page, "MOST_WALKS", 1)
    client = serve(agent=Counting, data=flat, max_steps=200)
    walk = {"instruction": "slow", "building": "flat", "start": "a"}
    assert client.post("/v1/walks", json=walk | {"start": "z"}).status_code == 404
    with client.stream("POST", "/v1/walks", json=walk) as under_way:
        lines = under_way.iter_lines()
        assert json.loads(next(lines))["step"]["thought"] == "slow 1"
        assert client.post("/v1/walks", json=walk).status_code == 429
    for _ in range(100):  # Left alone, the first walk would take twice as long as these tries.
        time.sleep(0.1)
        if (reply := client.post("/v1/walks", json=walk | {"instruction": "stop"})).is_success:
            break
    assert json.loads(reply.text.splitlines()[-1]) == {"end": "finished", "answer": "Arrived at b."}
