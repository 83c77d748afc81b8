import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import roomwalk
from roomwalk.data.folder import SAMPLE_HOUSE
from roomwalk.evaluation.sweep_file import Sweep, shipped_sweeps
from tests.builders import MINILM
from tests.report.tex import compiled_text
from tests.scripted_server import Raw, ScriptedServer, completion, reference_walker

MIXED = """
base: {agent: navgpt, limit: 2, cache: false}
rows:
  - {name: Floor, agent: stay}
  - {name: Blind, distances: false, paper: {val_unseen: {sr: 12.5}}}
  - {name: Full}
"""
HUGE_GRID = "base: {agent: random}\ngrid: " + json.dumps(
    {key: list(range(1, 101)) for key in ("seed", "moves", "limit", "max_steps")}
)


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
    "crossed": ("questioning", [False, False, True, False, True, False, True, True, True], []),
}


@pytest.mark.parametrize("name", shipped_sweeps())
def test_every_shipped_sweep_runs(name, cli, server, downloaded, tmp_path):
    data = shutil.copytree(SAMPLE_HOUSE, tmp_path / "house")
    shutil.copy(data / "annotations/R2R_val_unseen.json", data / "annotations/R2R_val_seen.json")
    small = ["--set", f"embedder={downloaded(MINILM)}"] if name.startswith("retrieval") else []
    result = cli("sweep", name, "--data", data, "--sample", 1, "--json", *small, *server.flags)
    rows = json.loads(result.out)["rows"]
    varied, values, papers_sr = SHIPPED[name]
    assert [row["paper"]["sr"] for row in rows if row["paper"]] == papers_sr
    if name == "tina-ablations":
        assert "depth" in rows.pop()["lacks"]
        assert "not run: " in Path(f"runs/{name}/sweep.md").read_text()
    assert result.status == 0
    assert [(row["problem"], row["scores"]["episodes"]) for row in rows] == [(None, 1)] * len(rows)
    used = configs(f"runs/{name}").values()
    asked = [each.settings | each.overridden | {"agent": each.agent} for each in used]
    assert [each[varied] for each in asked] == values
    assert {each.max_steps for each in used} == {10}
    assert [("trained on R2R" in row["marks"]) for row in rows[: len(values)]] == [
        each.settings["pruner"] == "retriever" for each in used
    ]
    page = compiled_text(Path(f"runs/{name}/sweep.tex").read_text(), tmp_path)
    assert [sr for sr in papers_sr if f"{sr:.2f}" not in page] == []
    assert ("ScaleVLN" in page) == (name == "retrieval-main")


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
    assert "other episodes" in table and "-100" not in table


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
    assert [row.folder_name for row in Sweep.read(file, flags, ()).rows] == [
        "blind_temperature_0_5_seed_3_val_unseen-87605a14",
        "full_temperature_0_5_seed_3_val_unseen-633d210c",
    ]


def test_the_papers_figures_are_marked_as_theirs(sweep, server):
    lines = sweep(MIXED, *server.flags, "--chart", "bars.png").out.splitlines()
    blind, theirs = (" ".join(line.split()) for line in lines[5:7])
    assert blind.startswith("Blind") and theirs == "in the paper - - 12.50 - -"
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
    assert "unlike the paper: max_tokens=77, distances=true" in table


@pytest.fixture
def paid_server(house):
    walker = reference_walker(house.split("val_unseen"))
    usage = {"prompt_tokens": 1000, "completion_tokens": 9}
    with ScriptedServer(lambda body: completion(walker(body), usage=usage)) as running:
        yield running


# A cent a call, and ten calls a row.
PAYING = MIXED.replace(", cache: false", ", price_in: 10, price_out: 0, concurrency: 1")


def test_the_budget_is_for_all_rows_and_all_tries_together(sweep, paid_server):
    def problems(*flags):
        rows = json.loads(sweep(PAYING, *paid_server.flags, *flags, "--json").out)["rows"]
        return ["budget" in (row["problem"] or "") for row in rows], len(paid_server.requests)

    assert problems("--row", "Full") == ([False], 10)
    # What the last row paid before counts against the row that runs first.
    assert problems("--budget", 0.135) == ([False, True, False], 14)
    assert problems("--budget", 0.135) == ([False, True, False], 14)
    assert problems("--budget", 1) == ([False, False, False], 20)


def test_a_row_from_the_reply_cache_shows_what_it_costs_to_run(sweep, paid_server):
    sweep(PAYING, *paid_server.flags)
    result = sweep(PAYING, *paid_server.flags, "--out", "again", "--json")
    *_, row = json.loads(result.out)["rows"]
    assert (row["cost"], row["paid"], len(paid_server.requests)) == (pytest.approx(0.1), 0, 20)
    assert row["tokens_per_episode"] == 5 * 1009


@pytest.mark.parametrize(
    ("flags", "departures"),
    [
        (["--set", "retries=1", "--set", "pruner=none"], []),
        (["--set", "pruner=frontal"], ["pruner=frontal"]),
        (["--set", "thinking=true"], ["temperature=0.6"]),  # This server does not think.
        (["--max-steps", 4], ["max_steps=4"]),
        (["--model", "openai/qwen3:4b"], ["model=openai/qwen3:4b"]),
    ],
)
def test_every_departure_from_the_paper_is_marked(flags, departures, sweep, server, tmp_path):
    data = shutil.copytree(SAMPLE_HOUSE, tmp_path / "house")
    content = (
        "paper_model: Qwen3-8B\nrows: [{name: A, agent: navgpt, paper: {val_unseen: {sr: 1}}}]"
    )
    usual = ["--data", data, "--limit", 1, *server.flags, "--model", "openai/qwen3:8b"]
    (row,) = json.loads(sweep(content, *usual, *flags, "--json").out)["rows"]
    assert row["departures"] == departures
    mark = f"unlike the paper: {', '.join(departures)}"
    for suffix in ("md", "csv", "tex"):
        table = Path(f"runs/mine/sweep.{suffix}").read_text().replace("\\", "")
        assert (mark in table) == bool(departures)


def test_a_split_that_the_data_lacks_is_noted(sweep):
    result = sweep("base: {agent: stay, limit: 1}\ngrid: {split: [val_unseen, val_seen]}")
    assert result.status == 0 and "val_seen: not run: The data has no val_seen" in result.out
    assert sweep("base: {agent: stay, limit: 1}\ngrid: {split: [train, val_sen]}").status == 1


def test_a_stopped_sweep_goes_on_without_repeating_a_call(sweep, server):
    walker = server.script
    server.script = lambda _: Raw(401, {"error": {"message": "no"}})
    stopped = sweep(MIXED, *server.flags, "--concurrency", 1)
    assert (stopped.status, len(server.requests)) == (1, 1) and "stopped: " in stopped.out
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
        ("rows: [{agent: stay}, {agent: navgpt}]", [], "needs a language model"),
        ("base: {movs: 1}\nrows: [{agent: random}]", [], "Did you mean 'moves'"),
        ("rows: [{agent: random}]", ["--set", "mves=1"], "Did you mean 'moves'"),
        ("rows: [{name: Floor, agent: stay}]", ["--row", "Flor"], "Did you mean 'Floor'"),
        ("rows: [{name: A, agent: stay}, {name: A, agent: random}]", [], "Rename one"),
        ("rows: [{name: A}]", [], "names no agent"),
        ("rows: [{agent: stay, out: here}]", [], "--out"),
        ("rows: [{agent: stay, paper: {train: {rs: 1}}}]", [], "paper"),
        ("rows: [{agent: stay}]", ["--split", "tarin"], "Did you mean 'train'"),
        ("rows: [{agent: stay}]", ["--map", "known"], "makes use of a map"),
        ("rows: [{agent: stay}]", ["--model", "openai/m"], "Drop --model"),
        ("rows: [{agent: stay, budget: 1}]", [], "for the whole sweep"),
        ("rows: [{agent: random, moves: 1}]\ngrid: {moves: [2]}", [], "the grid set moves"),
        pytest.param(HUGE_GRID, [], "100,000,000 runs, and the limit is 1,000", id="huge grid"),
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
