"""Choosing episodes, repeating runs, and reading options as users type them."""

import subprocess
import sys

import pytest

import roomwalk
from tests.builders import FakeModel
from tests.scripted_server import ScriptedServer


class Own(roomwalk.Agent):
    class settings_type(roomwalk.Settings):
        layers: str = ""
        rate: float = 0
        count: int | None = None

    def decide(self, observation):
        return roomwalk.Decision.finish()


def ids(folder):
    return {each.instr_id for each in roomwalk.Run(folder).episodes()}


def test_ids_and_buildings_narrow_a_run_and_it_says_so(cli):
    flags = ("--building", "Sample_House", "--id", "112_1", "--id", "112_0")
    assert "2 of 24" in cli("run", "--agent", "stay", *flags, "--out", "run").out
    assert ids("run") == {"112_0", "112_1"}
    assert "no episode '1_9'" in cli("run", "--agent", "stay", "--id", "1_9").error
    assert "Did you mean 'sample_house'?" in cli("run", "--building", "sample_hose").error


def test_failed_in_takes_the_failures_from_the_earlier_runs_own_split(cli):
    cli("run", "--agent", "random", "--split", "train", "--out", "first")
    failed = {each.instr_id for each in roomwalk.Run("first").episodes() if not each.metrics.sr}
    assert cli("run", "--agent", "reference", "--failed-in", "first", "--out", "again").status == 0
    assert ids("again") == failed < ids("first")
    assert "nothing to run" in cli("run", "--agent", "stay", "--failed-in", "again").error


def test_repeats_walk_the_same_episodes_with_other_seeds(cli, tmp_path):
    result = cli("run", "--agent", "random", "--sample", 8, "--repeats", 3, "--out", "r")
    runs = roomwalk.run(agent="random", sample=8, repeats=3, out="r")
    assert [each.folder.name for each in runs] == ["seed-0", "seed-1", "seed-2"]
    assert ids(runs[0].folder) == ids(runs[1].folder) == ids(runs[2].folder)
    assert len({each.metrics.tl for each in runs}) == 3
    assert "±" in result.out


def test_repeats_share_one_budget(tmp_path):
    model, prices = FakeModel("Action: finished"), {"price_in": 1000, "price_out": 0}
    with pytest.raises(roomwalk.RoomwalkError, match="is spent"):
        roomwalk.run(
            agent="navgpt",
            model=model,
            settings=prices,
            limit=2,
            repeats=3,
            budget=0.25,
            out=tmp_path,
        )
    assert len(model.requests) == 3


def test_a_comma_is_a_decimal_point_only_to_a_number(cli):
    sets = ("--set", "layers=2,4", "--set", "rate=2,4", "--set", "count=24")
    cli("run", "--agent", f"{__file__}:Own", *sets, "--limit", 1, "--out", "run")
    assert roomwalk.Run("run").config.settings == {"layers": "2,4", "rate": 2.4, "count": 24}
    assert Own.settings_type.parse({"rate": "1.000"}).rate == 1


@pytest.mark.parametrize(
    "line", ["sample: 1.000", "sample: 1,000", "moves: 1.000", "budget: 1,000"]
)
def test_a_number_that_may_be_a_thousand_is_refused(cli, tmp_path, line):
    (tmp_path / "c.yaml").write_text(f"agent: random\n{line}")
    assert "could mean 1000 or 1" in cli("run", "--config", "c.yaml").error


def test_the_functions_take_a_config_file_and_their_arguments_win(tmp_path):
    (config := tmp_path / "c.yaml").write_text("agent: random\nlimit: 2\nseed: 4\nmoves: 1")
    run = roomwalk.run(config=config, limit=3, out=tmp_path / "run")
    assert (run.config.seed, run.metrics.episodes, run.metrics.steps) == (4, 3, 1)
    assert roomwalk.estimate(config=config).episodes == 2


def test_a_dry_run_shows_the_prompt_that_the_model_would_get(cli):
    model = FakeModel("Action: finished")
    roomwalk.run(agent="planner", model=model, limit=1)
    printed = cli("run", "--agent", "planner", "--limit", 1, "--dry-run").out
    assert all(message.text in printed for message in model.requests[0].messages)


def test_text_cannot_reverse_the_terminal(cli):
    assert "\u202e" not in cli("go", "Go \u202eleft.", "--agent", "stay").out


def test_a_library_that_will_not_load_is_not_blamed_on_the_agents_name(tmp_path):
    program = "import sys, roomwalk.cli; sys.modules['numpy'] = None; roomwalk.cli.main(['run'])"
    ended = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True)
    assert (ended.returncode, b"Traceback" in ended.stderr) == (1, False)
    assert b"will not load" in ended.stderr


def test_ctrl_c_while_the_command_loads_leaves_no_traceback():
    program = (
        "import sys\n"
        "class Pressed:\n"
        "    def find_spec(self, name, *_):\n"
        "        if name == 'typer': raise KeyboardInterrupt\n"
        "sys.meta_path.insert(0, Pressed())\n"
        "import roomwalk.__main__"
    )
    ended = subprocess.run([sys.executable, "-c", program], capture_output=True)
    assert (ended.returncode, ended.stderr) == (130, b"")


def test_a_decimal_comma_in_a_list_is_refused_where_it_is_unclear(tmp_path):
    (file := tmp_path / "plan.yaml").write_text("base: {agent: random}\ngrid: {moves: [0,5, 1]}")
    with pytest.raises(roomwalk.InputError, match="line 2: 0,5 is ambiguous"):
        roomwalk.sweep(file, limit=1, out=tmp_path / "sweep")
    file.write_text("base: {agent: random}\ngrid: {moves: [0,2,1]}")
    table = roomwalk.sweep(file, limit=1, out=tmp_path / "sweep")
    assert [row.scores.steps for row in table.rows] == [0, 2, 1]


def test_a_setting_whose_part_is_off_is_allowed_and_one_that_the_agent_lacks_is_not(caplog):
    roomwalk.load_agent("navgpt", model="vllm/m", settings={"top_directions": 1, "top_p": 0.5})
    assert not caplog.messages
    with pytest.raises(roomwalk.InputError, match="no setting 'top_directions'"):
        roomwalk.load_agent("random", settings={"top_directions": 1})


def test_repeats_of_a_greedy_model_are_sampled_or_refused(cli):
    with ScriptedServer(lambda _: "Action: finished") as server:
        command = ("run", "--agent", "navgpt", *server.flags, "--limit", 1, "--repeats", 2)
        assert "temperature above 0" in cli(*command, "--set", "temperature=0").error
        assert not server.requests
        assert "sampled at temperature 0.6" in cli(*command).out
    assert [request["temperature"] for request in server.requests] == [0.6, 0.6]
    assert len({request["seed"] for request in server.requests}) == 2


def test_a_folder_of_repeats_is_told_from_one_run(cli):
    run = ("run", "--data", "sample", "--agent", "stay", "--limit", 1)
    cli(*run, "--repeats", 2, "--out", "rep")
    for command in (("score", "rep"), (*run, "--failed-in", "rep")):
        assert "rep: holds several runs. Give one, such as rep/seed-0." in cli(*command).err
    assert "Did you mean '101_0'" in cli(*run, "--id", 101).err


def test_a_named_episode_that_did_not_fail_is_said_to_be_left_out(cli):
    cli("run", "--data", "sample", "--agent", "stay", "--id", "101_0", "--out", "first")
    result = cli("run", "--agent", "stay", "--failed-in", "first", "--id", "101_0", "--id", "102_0")
    assert "first: did not fail '102_0', so that is not run." in result.err


def table(file, *rows):
    lines = (f"{number},sample_house,{row},Go." for number, row in enumerate(rows))
    file.write_text("\n".join(["path_id,scan,path,heading_degrees,instruction", *lines]))
    return file


NEAR, FAR = "hall_entrance hall_middle", "kids_door stairs_top stairs_middle stairs_bottom"


@pytest.mark.parametrize("edit", ["renumbered", "deleted"])
def test_a_runs_stored_episodes_count_whatever_became_of_their_file(tmp_path, edit):
    file = table(tmp_path / "e.csv", f"{NEAR},33", f"{FAR},33")
    first = roomwalk.run(data="sample", episodes=file, agent="stay", out=tmp_path / "a")
    table(file, f"{FAR},33", f"{NEAR},33")
    if edit == "deleted":
        file.unlink()
    again = roomwalk.run(failed_in=first, agent="stay", out=tmp_path / "b")
    assert [(each.instr_id, each.reference) for each in again.episodes()] == [("1_0", FAR.split())]
    scores = roomwalk.score(first.folder)
    assert (scores.sr, scores.ne) == (50, first.metrics.ne)


def test_failures_are_not_looked_up_in_a_file_where_their_ids_mean_other_paths(tmp_path):
    file = table(tmp_path / "e.csv", f"{NEAR},33", f"{FAR},33")
    first = roomwalk.run(data="sample", episodes=file, agent="stay", out=tmp_path / "a")
    table(file, f"{FAR},33", f"{NEAR},33")
    with pytest.raises(roomwalk.InputError, match="episode 1_0 has another path"):
        roomwalk.run(failed_in=first, episodes=file, agent="stay", out=tmp_path / "b")


def test_a_yes_is_no_number(cli, tmp_path):
    (tmp_path / "c.yaml").write_text("agent: random\nlimit: true")
    assert "c.yaml: limit: is a yes or a no" in cli("run", "--config", "c.yaml").error


def test_help_loads_no_heavy_library():
    program = "import sys, roomwalk.cli.app; print({'numpy', 'jinja2', 'httpx2'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", program]).strip() == b"set()"
