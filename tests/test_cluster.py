import itertools
import os
import signal
import time
from importlib.util import find_spec

import pytest

import roomwalk
from tests.scripted_server import Raw, ScriptedServer, completion, wanderer
from tests.tours.synthetic import colour_reader, save_panorama, save_tour
from tests.two_nodes import two_node_cluster, worker_pids

pytestmark = pytest.mark.skipif(not find_spec("ray"), reason="needs the ray extra")


@pytest.fixture(scope="module", autouse=True)
def cluster():
    with two_node_cluster() as running:
        yield running


def test_a_run_that_loses_a_worker_equals_the_local_one(tmp_path):
    workers, calls = [], itertools.count()

    def script(body):
        if next(calls) == 20:
            workers.extend(worker_pids())
            os.kill(workers[0], signal.SIGKILL)
        return wanderer(body)

    arguments = {"agent": "navgpt", "settings": {"cache": False}, "concurrency": 1}
    with ScriptedServer(script) as server:
        spread = roomwalk.run(**arguments, **server.arguments, engine="ray", out=tmp_path / "ray")
    with ScriptedServer(wanderer) as calm:
        local = roomwalk.run(**arguments, **calm.arguments, out=tmp_path / "local")
    assert len(workers) == 2
    assert sorted((each.instr_id, each.path) for each in spread.episodes()) == sorted(
        (each.instr_id, each.path) for each in local.episodes()
    )
    assert spread.metrics.usage == local.metrics.usage
    # The lost episode was paid for too. Only a call in flight at the kill can go uncounted.
    assert 0 <= len(server.requests) - spread.metrics.paid_usage.calls <= 1


def test_a_workers_refusal_arrives_as_one_line(cli):
    with ScriptedServer(lambda _: Raw(401)) as server:
        result = cli("run", "--agent", "navgpt", *server.flags, "--engine", "ray")
    assert result.status == 1
    assert "Check OPENAI_API_KEY" in result.error


def test_the_workers_share_one_budget(tmp_path):
    usage = {"prompt_tokens": 1000, "completion_tokens": 5}  # A cent a call.
    settings = {"price_in": 10, "price_out": 0, "cache": False}
    options = {"agent": "navgpt", "settings": settings, "concurrency": 1, "engine": "ray"}

    def never_stop(body):
        offered = body["response_format"]["json_schema"]["schema"]["properties"]["action"]["enum"]
        return completion(f"Action: {offered[0]}", usage=usage)

    with ScriptedServer(never_stop) as server, pytest.raises(roomwalk.RoomwalkError, match="spent"):
        roomwalk.run(**options, **server.arguments, budget=0.045, out=tmp_path / "run")
    assert 5 <= len(server.requests) <= 6  # Two workers, and 15 calls in an episode.
    assert roomwalk.Run(tmp_path / "run").metrics.paid_usage.calls == len(server.requests)


def test_a_shared_cluster_gives_its_free_cpus_or_a_refusal(tmp_path, monkeypatch):
    import ray

    @ray.remote(num_cpus=1)
    class Other:
        def ready(self):
            pass

    def hold_a_cpu():
        others.append(Other.remote())
        ray.get(others[-1].ready.remote())
        deadline = time.monotonic() + 10  # Ray's count of free CPUs lags a little.
        while ray.available_resources().get("CPU", 0) > 2 - len(others):
            assert time.monotonic() < deadline
            time.sleep(0.05)

    others = []
    try:
        hold_a_cpu()
        run = roomwalk.run(agent="stay", limit=4, engine="ray", out=tmp_path / "some")
        assert run.metrics.episodes == 4
        hold_a_cpu()
        monkeypatch.setattr("roomwalk.cluster._SECONDS_FOR_CPUS", 0.1)
        with pytest.raises(roomwalk.RoomwalkError, match="hold every CPU"):
            roomwalk.run(agent="stay", limit=4, engine="ray", out=tmp_path / "none")
    finally:
        for other in others:
            ray.kill(other)


def test_a_sweep_makes_the_same_table(tmp_path, monkeypatch):
    plan = tmp_path / "plan.yaml"
    plan.write_text("base: {agent: random, limit: 4}\ngrid: {moves: [0, 1]}")

    def lengths(engine):
        table = roomwalk.sweep(plan, engine=engine, out=tmp_path / engine)
        return [(row.scores.steps, round(row.scores.tl, 6)) for row in table.rows]

    local = lengths("local")
    monkeypatch.delattr("roomwalk.evaluation.evaluate.run_episodes")  # Nothing can be run here now.
    assert lengths("ray") == local
    assert [steps for steps, _ in local] == [0, 1]


def test_perceive_writes_the_same_building(tmp_path):
    save_panorama(tmp_path / "hall.png", {"green": (90, 0)})
    save_panorama(tmp_path / "den.png", {"blue": (270, 0)})
    viewpoints = {
        "hall": {"photo": "hall.png", "links": {"den": 90}},
        "den": {"photo": "den.png", "links": {"hall": -90}},
    }
    tour = save_tour(tmp_path / "flat.yaml", viewpoints)
    settings = {"captioner": "openai/eye", "answerer": "none", "detector": "none", "view_size": 64}
    for engine in ("local", "ray"):
        with ScriptedServer(colour_reader) as server:
            roomwalk.perceive(
                tour, tmp_path / engine, base_url=server.url, settings=settings, engine=engine
            )
        assert server.requests
    for file in ("buildings/flat.json", "observations_list/flat.json"):
        assert (tmp_path / "ray" / file).read_text() == (tmp_path / "local" / file).read_text()


def test_a_run_outlives_a_whole_node(cluster, tmp_path):
    """Last in this file, since it leaves the cluster one node short."""
    calls = itertools.count()

    def script(body):
        if next(calls) == 20:
            cluster.remove_node(next(iter(cluster.worker_nodes)), allow_graceful=False)
        return wanderer(body)

    with ScriptedServer(script) as server:
        run = roomwalk.run(agent="navgpt", **server.arguments, engine="ray", out=tmp_path / "run")
    assert (run.metrics.episodes, run.metrics.is_complete, cluster.worker_nodes) == (
        24,
        True,
        set(),
    )
