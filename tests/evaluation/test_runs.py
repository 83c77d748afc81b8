import dataclasses
import json
import subprocess
import sys

import filelock
import pytest

import roomwalk
from roomwalk.agents.base import Briefing
from tests.builders import FakeModel
from tests.scripted_server import Raw, ScriptedServer, reference_walker


def lines(folder):
    return [json.loads(line) for line in (folder / "episodes.jsonl").read_text().splitlines()]


def paths(folder):
    return sorted((each["instr_id"], each["path"]) for each in lines(folder))


def test_an_agent_is_handed_nothing_that_leads_to_the_goal():
    def names(kind):
        return {each.name for each in dataclasses.fields(kind)}

    assert names(Briefing) == {
        "instruction",
        "max_steps",
        "rng",
        "llm",
        "known_map",
        "reads_command",
        "earlier_walks",
    }
    assert names(roomwalk.Observation) == {
        "viewpoint",
        "heading",
        "summary",
        "sectors",
        "candidates",
        "pictures",
        "frames",
        "room",
        "title",
        "position",
    }


@pytest.mark.parametrize("route", [("c",), ("b", "c"), ()])
def test_a_jump_or_an_unseen_edge_is_an_error_and_is_not_scored(play, flat, route):
    class Cheat(roomwalk.Agent):
        def decide(self, observation):
            return roomwalk.Decision(route)

    record = play(data=flat, agent=Cheat)
    assert (record.end, record.path, record.metrics) == ("error", ["a"], None)


def test_the_step_limit_scores_the_agent_where_it_stands(play, flat):
    record = play(data=flat, agent="reference", max_steps=3)
    assert (record.end, record.metrics.sr, record.metrics.sr_finished) == ("max_steps", 100, 0)


def test_results_follow_the_seed_and_not_the_concurrency(cli, tmp_path):
    for name, flags in {"one": (), "many": ("--concurrency", 8), "other": ("--seed", 1)}.items():
        cli("run", "--agent", "random", "--out", name, *flags)
    assert paths(tmp_path / "one") == paths(tmp_path / "many") != paths(tmp_path / "other")
    assert (tmp_path / "one/submission.json").read_text() == (
        tmp_path / "many/submission.json"
    ).read_text()


@pytest.mark.parametrize("cut", [1, 40])
def test_a_half_written_last_line_is_run_again(cli, tmp_path, cut):
    cli("run", "--agent", "random", "--out", "run")
    expected, file = paths(tmp_path / "run"), tmp_path / "run/episodes.jsonl"
    file.write_bytes(b"".join(file.read_bytes().splitlines(keepends=True)[:5])[:-cut])
    result = cli("run", "--agent", "random", "--out", "run", "--concurrency", 3)
    assert "4 of 24 are done" in result.err
    assert paths(tmp_path / "run") == expected


def test_errors_are_counted_apart_and_retried(cli, house, tmp_path):
    episodes = house.split("val_unseen")[:4]
    walker, broken = reference_walker(episodes), [episodes[1].instruction]

    def script(body):
        return Raw(500) if broken and broken[0] in body["messages"][1]["content"] else walker(body)

    with ScriptedServer(script) as server:
        command = (
            "run",
            "--agent",
            "navgpt",
            "--limit",
            4,
            "--set",
            "retries=0",
            *server.flags,
            "--out",
            "run",
        )
        assert cli(*command).status == 1
        metrics = roomwalk.Run("run").metrics
        assert (metrics.episodes, metrics.sr, metrics.ends["error"]) == (3, 100, 1)
        broken.clear()
        server.requests.clear()
        assert cli(*command).status == 0
    assert len(server.requests) == len(episodes[1].path)
    assert [each["end"] for each in lines(tmp_path / "run")] == ["finished"] * 4


def test_a_bad_key_stops_the_run_and_reaches_no_file(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-secret")
    with ScriptedServer(lambda _: Raw(401, {"error": "wrong key sk-secret"})) as server:
        url = server.url.replace("//", "//me:hunter2@")
        result = cli(
            "run", "--agent", "navgpt", "--model", "openai/m", "--base-url", url, "--out", "run"
        )
    assert result.status == 1
    assert len(server.requests) <= 4
    written = result.err + "".join(file.read_text() for file in (tmp_path / "run").glob("*.json*"))
    assert "sk-secret" not in written
    assert "hunter2" not in written


@pytest.mark.parametrize(
    ("change", "shown"),
    [
        (("--set", "moves=2"), "moves was 5 and is now 2"),
        (("--seed", 3), "seed was 0 and is now 3"),
        (("--split", "train"), "data fingerprint was"),
    ],
)
def test_a_changed_run_is_refused_with_the_difference(cli, tmp_path, change, shown):
    cli("run", "--agent", "random", "--out", "run")
    before = {file.name: file.read_bytes() for file in (tmp_path / "run").iterdir()}
    result = cli("run", "--agent", "random", "--out", "run", *change)
    assert result.status == 2
    assert shown in result.error
    assert {file.name: file.read_bytes() for file in (tmp_path / "run").iterdir()} == before


@pytest.mark.parametrize("name", ["thesis.tex", "config.json"])
def test_a_folder_of_other_things_is_left_alone(cli, tmp_path, name):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / name).write_text("{}")
    assert cli("run", "--agent", "stay", "--out", "mine").status == 2
    assert [(file.name, file.read_text()) for file in (tmp_path / "mine").iterdir()] == [
        (name, "{}")
    ]


def test_a_second_writer_is_refused(cli, tmp_path):
    with filelock.FileLock(tmp_path / "run/.lock"):
        assert "another roomwalk" in cli("run", "--agent", "stay", "--out", "run").error


def test_the_command_line_wins_over_a_config_file(cli, tmp_path):
    (tmp_path / "c.yaml").write_text("agent: random\nlimit: 2\nmax-steps: 9\nmoves: 1\n")
    cli("run", "--config", "c.yaml", "--sample", 3, "--set", "moves=2", "--out", "run")
    config = roomwalk.Run("run").config
    assert (config.agent, config.episodes, config.max_steps, config.settings) == (
        "random",
        3,
        9,
        {"moves": 2},
    )


@pytest.mark.parametrize(
    ("flags", "advice"),
    [
        (("--agent", "navgtp"), "Did you mean 'navgpt'?"),
        (
            ("--agent", "navgpt", "--model", "vllm/m", "--set", "temprature=1"),
            "Did you mean 'temperature'?",
        ),
        (("--agent", "random", "--set", "moves=many"), "moves='many'"),
        (("--agent", "navgpt", "--model", "gpt-4o"), "needs a provider"),
        (("--split", "val_unsen"), "Did you mean 'val_unseen'?"),
        (("--data", "nowhere"), "nowhere"),
        (("--limit", 0), "1 or more"),
    ],
)
def test_bad_flags_get_one_line_and_make_no_folder(cli, tmp_path, flags, advice):
    result = cli("run", *flags)
    assert result.status == 2
    assert advice in result.error
    assert not (tmp_path / "runs").exists()


def test_scoring_and_a_served_navgpt_never_import_torch(tmp_path):
    program = (
        "import sys, roomwalk, roomwalk.cli\n"
        "run = roomwalk.run(agent='navgpt', model='openai/m', base_url=sys.argv[1], limit=1)\n"
        "print(roomwalk.score(run.folder).episodes, 'torch' in sys.modules)"
    )
    with ScriptedServer(lambda _: "Action: finished") as server:
        printed = subprocess.check_output([sys.executable, "-c", program, server.url], cwd=tmp_path)
    assert printed.split() == [b"1", b"False"]


def test_notes_that_json_cannot_hold_are_an_error_and_not_a_lost_episode(play, flat):
    class Unsure(roomwalk.Agent):
        def decide(self, observation):
            decision = roomwalk.Decision.finish()
            decision.notes.probabilities["b"] = float("nan")
            return decision

    assert play(data=flat, agent=Unsure).end == "error"


def test_lasting_errors_do_not_keep_a_resumed_run_from_the_other_episodes(cli, house):
    instructions = [each.instruction for each in house.split("val_unseen")]
    filtered, outage = set(instructions[1:22:2]), {instructions[23]}

    def script(body):
        prompt = body["messages"][1]["content"]
        if any(each in prompt for each in filtered):
            return Raw(400, {"error": {"code": "content_filter"}})
        return Raw(401) if any(each in prompt for each in outage) else "Action: finished"

    with ScriptedServer(script) as server:
        command = ("run", "--agent", "navgpt", *server.flags, "--concurrency", 1, "--out", "run")
        cli(*command)
        assert roomwalk.Run("run").metrics.episodes == 12
        outage.clear()
        cli(*command)
    assert roomwalk.Run("run").metrics.episodes == 13


def test_two_models_of_one_class_never_share_a_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    good, bad = FakeModel("Action: finished"), FakeModel("Action: hall_middle", "Action: finished")
    runs = [roomwalk.run(agent="navgpt", model=model, limit=1) for model in (good, bad)]
    assert [run.metrics.steps for run in runs] == [0, 1]
    good.revision, bad.revision = "before", "after"
    roomwalk.run(agent="navgpt", model=good, limit=1, out="run")
    with pytest.raises(roomwalk.InputError, match="model fingerprint"):
        roomwalk.run(agent="navgpt", model=bad, limit=1, out="run")


def test_a_run_folder_names_no_folder_of_this_machine_and_still_finds_its_data(
    flat, tmp_path, monkeypatch
):
    (agent := tmp_path / "mine.py").write_text(
        "import pathlib, roomwalk\n"
        "class Mine(roomwalk.Agent):\n"
        "    class settings_type(roomwalk.Settings):\n"
        "        table: pathlib.Path = pathlib.Path()\n"
        "        prefix: str = '/no_think'\n"
        "    def decide(self, observation): return roomwalk.Decision.finish()\n"
    )
    file = flat / "annotations/R2R_val_unseen.json"
    options = {"data": flat, "episodes": file, "agent": f"{agent}:Mine", "out": tmp_path / "run"}
    first = roomwalk.run(**options, settings={"table": tmp_path / "table.csv"})
    again = roomwalk.run(failed_in=first, agent="stay", out=tmp_path / "again")
    for stored in [*first.folder.iterdir(), *again.folder.iterdir()]:
        assert str(tmp_path) not in stored.read_text(), stored.name
    config = json.loads((first.folder / "config.json").read_text())
    assert (config["data"], config["agent"]) == ("flat", "mine.py:Mine")
    assert config["settings"] == {"table": "table.csv", "prefix": "/no_think"}
    assert roomwalk.score(first.folder).ne == 7
    with pytest.raises(roomwalk.InputError, match="of another folder"):
        roomwalk.run(**options, settings={"table": flat / "table.csv"})

    monkeypatch.setenv("ROOMWALK_CACHE", str(tmp_path / "another machine"))
    assert roomwalk.score(first.folder, data=flat).ne == 7
    assert not roomwalk.run(
        **options, settings={"table": tmp_path / "table.csv"}
    ).config.resumed_despite


def test_only_the_first_few_warnings_are_printed(cli, tmp_path):
    (tmp_path / "noisy.py").write_text(
        "import roomwalk\n"
        "class Noisy(roomwalk.Agent):\n"
        "    def decide(self, observation):\n"
        "        decision = roomwalk.Decision.finish()\n"
        "        decision.notes.warnings.append(self.instruction)\n"
        "        return decision\n"
    )
    printed = cli("run", "--agent", "noisy.py:Noisy").err
    assert (printed.count("Warning: Episode"), printed.count("More episodes")) == (5, 1)
