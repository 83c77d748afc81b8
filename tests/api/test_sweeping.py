import csv
import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

import roomwalk
from roomwalk.api.sweep import folder_name
from roomwalk.api.sweep_files import Sweep, shipped_sweeps
from roomwalk.data.folder import SAMPLE_HOUSE
from tests.builders import MINILM
from tests.scripted_server import Raw, ScriptedServer, completion, reference_walker

MIXED = """
base: {agent: navgpt, limit: 2, cache: false}
rows:
  - {name: Floor, agent: stay}
  - {name: Blind, distances: false, paper: {val_unseen: {sr: 12.5}}}
  - {name: Full}
"""


@pytest.fixture
def server(house):
    with ScriptedServer(reference_walker(house.split("val_unseen"))) as running:
        yield running


@pytest.fixture
def sweep(cli):
    def invoke(content, *flags):
        Path("mine.yaml").write_text(content)
        return cli("sweep", "mine.yaml", *flags)

    return invoke


def configs(folder="runs/mine"):
    """By row name."""
    rows = json.loads(Path(folder, "sweep.json").read_text())["rows"]
    return {
        row["name"]: roomwalk.Run(Path(folder, row["folder"])).config
        for row in rows
        if row["folder"]
    }


SHIPPED = {
    "retrieval-main": ("agent", ["navgpt", "retrieval"], [18.22, 23.41, 15.77, 19.88]),
    "retrieval-ablations": (
        "pruner",
        ["none", "none", "retriever", "retriever"],
        [18.22, 20.14, 20.31, 23.41, 15.77, 17.04, 21.65, 19.88],
    ),
    "retrieval-thinking": ("thinking", [False, True], [23.41, 26.4, 19.88, 24]),
    "retrieval-backbones": ("exemplars", [3, 3, 3], [23.41, 13.18, 22.78, 19.88, 10.38, 22.43]),
    "tina-main": ("agent", ["navgpt", "tina"], [34, 37]),
    "tina-ablations": ("questioning", [True, False, True], [31, 29, 25, 29]),
}


@pytest.mark.parametrize("name", shipped_sweeps())
def test_every_shipped_sweep_runs(name, cli, server, downloaded, tmp_path):
    data = shutil.copytree(SAMPLE_HOUSE, tmp_path / "house")
    shutil.copy(data / "annotations/R2R_val_unseen.json", data / "annotations/R2R_val_seen.json")
    small = ["--set", f"embedder={downloaded(MINILM)}"] if name.startswith("retrieval") else []
    result = cli("sweep", name, "--data", data, "--sample", 1, "--json", *small, *server.flags)
    rows = json.loads(result.out)["rows"]
    varied, values, papers_sr = SHIPPED[name]
    assert [row["paper"]["sr"] for row in rows] == papers_sr
    if name == "tina-ablations":
        assert "needs pictures and depth" in rows.pop()["problem"]
        assert re.search(r"w/o seg +\| +not run", Path(f"runs/{name}/sweep.md").read_text())
    assert result.status == (name == "tina-ablations")
    assert [(row["problem"], row["scores"]["episodes"]) for row in rows] == [(None, 1)] * len(rows)
    used = configs(f"runs/{name}").values()
    asked = [each.settings | each.overridden | {"agent": each.agent} for each in used]
    assert [each[varied] for each in asked] == values
    assert {each.max_steps for each in used} == {10}
    assert [("trained on R2R" in row["marks"]) for row in rows[: len(values)]] == [
        each.settings["pruner"] == "retriever" for each in used
    ]


def test_the_help_names_every_shipped_sweep(cli):
    text = "".join(cli("sweep", "--help").out.split())
    assert [name for name in shipped_sweeps() if name not in text] == []


def test_a_grid_runs_every_combination_on_one_sample(sweep):
    grid = "base: {agent: random}\ngrid: {moves: [0, 1], split: [train, val_unseen]}"
    rows = json.loads(sweep(grid, "--sample", 5, "--json").out)["rows"]
    assert [(row["name"], row["split"], row["scores"]["steps"]) for row in rows] == [
        ("moves=0", "train", 0),
        ("moves=0", "val_unseen", 0),
        ("moves=1", "train", 1),
        ("moves=1", "val_unseen", 1),
    ]
    ids = [
        {each.instr_id for each in roomwalk.Run(f"runs/mine/{row['folder']}").episodes()}
        for row in rows
    ]
    assert ids[0] == ids[2] and ids[1] == ids[3] and len(ids[0]) == 5
    narrowed = json.loads(sweep(grid, "--split", "train", "--limit", 1, "--json").out)["rows"]
    assert [(row["name"], row["split"]) for row in narrowed] == [
        ("moves=0", "train"),
        ("moves=1", "train"),
    ]


def test_a_grid_that_replaces_a_rows_setting_says_so(sweep):
    rows = "base: {agent: random}\nrows: [{name: A}, {name: B, moves: 1}]\ngrid: {moves: [2]}"
    told = sweep(rows, "--sample", 1).err
    assert told.count("the grid replaces its moves") == 1
    assert "row 'B, moves=2'" in told


def test_a_sweep_over_seeds_keeps_one_sample(sweep):
    grid = "base: {agent: random, sample: 4}\ngrid: {seed: [1, 2, 3]}"
    rows = json.loads(sweep(grid, "--json").out)["rows"]
    samples = {
        frozenset(each.instr_id for each in roomwalk.Run(f"runs/mine/{row['folder']}").episodes())
        for row in rows
    }
    assert [len(each) for each in samples] == [4]
    assert [row["paired_episodes"] for row in rows] == [0, 4, 4]
    assert [each.seed for each in configs().values()] == [1, 2, 3]


def test_rows_on_other_episodes_get_no_change_in_sr(sweep):
    table = sweep("rows: [{agent: reference, limit: 1}, {agent: stay, limit: 3}]").out
    assert table.splitlines()[4].endswith("other episodes") and "-100" not in table


def test_repeats_go_beside_those_that_are_there(sweep):
    content, flags = "rows: [{agent: random}, {agent: stay}]", ["--building", "sample_house"]
    sweep(content, "--repeats", 2, "--limit", 3, *flags)
    row, _ = json.loads(sweep(content, "--repeats", 3, "--limit", 3, *flags, "--json").out)["rows"]
    lengths = [roomwalk.Run(each).metrics.tl for each in Path("runs/mine").glob("*random*/seed-*")]
    assert len(lengths) == row["seeds"] == 3
    assert row["scores"]["tl"] == pytest.approx(np.mean(lengths))
    assert row["deviations"]["tl"] == pytest.approx(np.std(lengths, ddof=1))
    assert "±" in Path("runs/mine/sweep.md").read_text()


def test_a_known_map_reaches_the_agents_that_use_one(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (file := tmp_path / "mine.yaml").write_text("rows: [{agent: stay}, {agent: 'seer.py:Seer'}]")
    code = "import roomwalk\nclass Seer(roomwalk.Agent):\n uses_map = True\n def decide(*_): "
    Path("seer.py").write_text(code + "return roomwalk.Decision.finish()")
    table = roomwalk.sweep(file, map="known", ids=["101_0"])
    assert [row.marks for row in table.rows] == [["1 of 24"], ["known map", "1 of 24"]]


def test_a_file_may_be_typed_in_any_case(tmp_path):
    content = "Title:\nNotes: One.\nRows: [{Name: A, Agent: stay, Paper: {Val_Unseen: {SR: 2}}}]"
    (file := tmp_path / "mine.yaml").write_text(content + "\nGrid: {Base URL: ['http://x/key']}")
    found = Sweep.read(file, {"settings": {}}, ())
    assert (found.title, found.notes) == ("mine", ["One."])
    assert [(row.name, row.paper) for row in found.rows] == [("A", {"sr": 2})]


def test_rows_are_found_in_the_folders_that_version_0_1_named(tmp_path):
    rows = MIXED.replace("  - {name: Floor, agent: stay}\n", "")
    (file := tmp_path / "mine.yaml").write_text(rows + "grid: {temperature: ['0,5'], seed: [3]}")
    flags = {"data": "sample", "model": "openai/m", "sample": 5, "settings": {"max_tokens": "7"}}
    assert list(map(folder_name, Sweep.read(file, flags, ()).rows)) == [
        "blind_temperature_0_5_seed_3_val_unseen-87605a14",
        "full_temperature_0_5_seed_3_val_unseen-633d210c",
    ]


def test_the_papers_figures_are_marked_as_theirs(sweep, server):
    lines = sweep(MIXED, *server.flags, "--chart", "bars.png").out.splitlines()
    assert lines[4].startswith("Blind") and "+100.0 (too few paths to tell)" in lines[4]
    assert lines[5].split() == ["...", "the", "paper's", "figures", "12.50"]
    stored = list(csv.DictReader(Path("runs/mine/sweep.csv").read_text().splitlines()))
    assert not any("{" in cell for row in stored for cell in row.values())
    assert [(row["source"], row["sr"]) for row in stored if row["row"] == "Blind"] == [
        ("ours", "100.0"),
        ("paper", "12.5"),
    ]
    assert Path("bars.png").read_bytes().startswith(b"\x89PNG")


def test_the_command_line_reaches_the_agents_that_have_a_setting(sweep, server):
    table = sweep(MIXED, *server.flags, "--set", "distances=true", "--set", "max_tokens=77").out
    assert [each.settings.get("max_tokens") for each in configs().values()] == [None, 77, 77]
    assert "Blind (run with distances=true" in table and "Full (run with" not in table


def test_each_row_has_the_budget_and_a_larger_one_goes_on(sweep, house):
    walker = reference_walker(house.split("val_unseen"))
    usage = {"prompt_tokens": 1000, "completion_tokens": 9}  # A cent a call.
    paying = MIXED.replace(", cache: false", ", price_in: 10, price_out: 0, concurrency: 1")
    with ScriptedServer(lambda body: completion(walker(body), usage=usage)) as server:
        short = sweep(paying, *server.flags, "--budget", 0.065, "--json")
        problems = [row["problem"] for row in json.loads(short.out)["rows"]]
        assert (short.status, ["budget" in (each or "") for each in problems]) == (1, [0, 1, 1])
        assert len(server.requests) <= 2 * 7
        whole = sweep(paying, *server.flags, "--budget", 1, "--json")
    costs = [row["cost"] for row in json.loads(whole.out)["rows"][1:]]
    assert (whole.status, costs, len(server.requests)) == (0, pytest.approx([0.1, 0.1]), 20)


def test_a_stopped_sweep_goes_on_without_repeating_a_call(sweep, server):
    walker = server.script
    server.script = lambda _: Raw(401, {"error": {"message": "no"}})
    stopped = sweep(MIXED, *server.flags, "--concurrency", 1)
    assert (stopped.status, stopped.out.count("stopped"), len(server.requests)) == (1, 2, 1)
    server.script = walker
    assert sweep(MIXED, *server.flags, "--row", "Blind").status == 0
    server.requests.clear()
    finished = sweep(MIXED, *server.flags)
    assert (finished.status, len(server.requests)) == (0, 2 * 5)  # Full alone: 4 moves and a stop.
    assert sweep(MIXED, *server.flags).out == finished.out and len(server.requests) == 10


@pytest.mark.parametrize(
    ("content", "flags", "cause"),
    [
        ("rows: [{agent: stay}, {agent: random, movs: 2}]", [], "Did you mean 'moves'"),
        ("rows: [{agent: stay}, {agent: random, moves: -2}]", [], "moves=-2"),
        ("rows: [{agent: stay}, {agent: navgpt}]", [], "needs a model"),
        ("base: {movs: 1}\nrows: [{agent: random}]", [], "Did you mean 'moves'"),
        ("rows: [{agent: random}]", ["--set", "mves=1"], "Did you mean 'moves'"),
        ("rows: [{name: Floor, agent: stay}]", ["--row", "Flor"], "Did you mean 'Floor'"),
        ("rows: [{name: A, agent: stay}, {name: A, agent: random}]", [], "Rename one"),
        ("rows: [{name: A}]", [], "names no agent"),
        ("rows: [{agent: stay, out: here}]", [], "--out"),
        ("rows: [{agent: stay, paper: {train: {rs: 1}}}]", [], "paper"),
        ("rows: [{agent: stay}]", ["--split", "tarin"], "Did you mean 'train'"),
        ("rows: [{agent: stay}]", ["--map", "known"], "makes use of a map"),
        ("grid: {agent: []}", [], "grid"),
        ("base: {agent: stay}", [], "nothing to sweep"),
        ("format_version: 2", [], "upgrade"),
        ("", [], "mine.yaml"),
    ],
)
def test_a_mistake_is_refused_before_anything_runs(content, flags, cause, sweep):
    refused = sweep(content, *flags)
    assert refused.status == 2 and cause in refused.error
    assert not Path("runs").exists()


@pytest.mark.parametrize(
    ("rest", "flags", "steps"),
    [
        ("grid: {max_steps: [3, null]}", (), [3, 15]),
        ("rows: [{name: a}, {name: b, Max Steps: null}]", (), [3, 15]),
        ("grid: {max_steps: [3, null]}", ("--max-steps", "5"), [5]),
    ],
)
def test_null_in_a_row_undoes_the_bases_flag(sweep, rest, flags, steps):
    assert sweep(f"base: {{agent: stay, limit: 1, max_steps: 3}}\n{rest}", *flags).status == 0
    assert [each.max_steps for each in configs().values()] == steps
