import csv
import io
import json
import re
from xml.etree import ElementTree

import pytest

import roomwalk
from roomwalk.data.folder import DataFolder
from tests.builders import write_json
from tests.report.tex import compiled_text
from tests.report.walks import run_rival

PATHS = ["abcf", "bcf", "decf", "ecf", "abde"]


@pytest.fixture
def runs(flat, tmp_path):
    """Of the four that both scored, `new` gains two and loses one."""
    return (
        run_rival(flat, tmp_path / "old", ["bcf", "a", "e", "cf", "bde"], PATHS),
        run_rival(flat, tmp_path / "new", ["bcfc", "cf", "ecf", "cf", "?"], PATHS),
    )


def test_runs_are_paired_on_the_episodes_that_both_scored(cli, runs):
    found = json.loads(cli("compare", "old", "new", "--json").out)
    old, new = found["runs"]
    assert (found["format_version"], found["episodes"], old["left_out"]) == (1, 4, 1)
    assert (old["scores"]["sr"], new["scores"]["sr"]) == (50, 75)
    assert new["differences"]["ne"]["mean"] == (3 - 7 - 5 + 0) / 4
    assert new["differences"]["sr"]["within_noise"]
    flips = {
        way: [(each["instr_id"], *each["failures"]) for each in new[way]]
        for way in ("gained", "lost")
    }
    assert flips == {
        "gained": [("1_0", "wrong_first_move"), ("2_0", "stopped_early")],
        "lost": [("0_0", "passed_goal", "looped")],
    }


def test_every_format_holds_the_difference(cli, runs):
    def printed(style):
        return re.sub(" +", " ", cli("compare", "old", "new", "--format", style).out)

    assert "gained 2 and lost 1" in printed("text") and "too few paths" in printed("text")
    assert "| SR | +25.00 |" in printed("markdown")
    assert "SR & +25.00 &" in printed("latex")
    rows = {(row["run"], row["metric"]): row for row in csv.DictReader(io.StringIO(printed("csv")))}
    assert float(rows["new", "sr"]["difference"]) == 25
    assert roomwalk.compare(*runs).to_dataframe().query("metric == 'sr'")["mean"].tolist() == [
        50,
        75,
    ]
    assert "And 1 more" in cli("compare", "old", "new", "--flips", 1).out


def test_a_clear_difference_is_called_one_and_the_harness_check_is_marked(cli):
    for agent in ("stay", "reference"):
        roomwalk.run(agent=agent, out=f"{agent}/run")
    lines = cli("compare", "stay/run", "reference/run").out.splitlines()
    assert lines[4].startswith("reference/run (harness check)")
    verdicts = {line.split()[0]: line.split()[-1] for line in lines if line}
    assert [verdicts[name] for name in ("SR", "NE", "TL")] == ["better", "better", "longer"]


def test_the_chart_shows_names_as_they_are(runs, tmp_path):
    name = r"$\frac$ <b>"
    file = roomwalk.compare(*runs, names=["old", name]).chart(tmp_path / "bars.svg")
    texts = {each.partition(" (")[0] for each in ElementTree.parse(file).getroot().itertext()}
    assert {name, "50.0", "75.0"} <= texts


def test_another_tools_predictions_can_be_compared(flat, tmp_path):
    theirs = write_json(tmp_path / "theirs.json", [{"instr_id": "1_0", "trajectory": list("abd")}])
    ours = roomwalk.run(data=flat, agent="reference", out=tmp_path / "ours")
    differences = roomwalk.compare(theirs, ours, data=flat).runs[1].differences
    assert (differences["ne"].mean, differences["ne"].p) == (-7, 1)
    assert "sr_finished" not in differences


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["old", "new", "--episodes", "absent.json"], "absent.json"),
        (["old", "new", "--data", "absent"], "absent: is not a folder"),
        (["old", "new", "--split", "tarin"], "no split 'tarin'"),
        (["old", "new", "--json", "--format", "csv"], "two formats"),
        (["old", "new", "--name", "a"], "2 runs and 1 names"),
        (["old", "new", "--chart", "bars.gif"], ".png"),
        (["old", "new", "--out", "page.doc"], ".html"),
        (["old", "new", "--by", "buildings"], "Did you mean 'building'"),
        (["old", "house"], "no scored episode in common"),
        (["old", "other"], "one path in old and another in other"),
        (["old", "walk"], "walk: has no scored episode"),
    ],
)
def test_runs_that_cannot_be_compared_are_refused(arguments, cause, cli, runs, flat, tmp_path):
    roomwalk.run(agent="stay", limit=1, out="house")
    roomwalk.go("Stay.", agent="stay", out="walk")
    run_rival(flat, tmp_path / "other", ["b"], ["abd"])
    refused = cli("compare", *arguments)
    assert (refused.status, refused.out) == (2, "") and cause in refused.error


def test_episodes_narrows_a_comparison_of_runs(runs, tmp_path):
    file = write_json(tmp_path / "some.json", json.loads((tmp_path / "old.json").read_text())[1:3])
    found = roomwalk.compare(*runs, episodes=file)
    assert (found.episodes, [run.scores.sr for run in found.runs]) == (2, [0, 100])
    assert "Left out of old: 3 of its episodes. On all that it scored, its SR is 60.00" in str(
        found
    )


def test_repeats_count_as_one_run_with_a_deviation_over_seeds(cli, flat, tmp_path):
    (tmp_path / "many").mkdir()
    walks = {"seed-0": ["bcf", "bcf"], "seed-1": ["bcf", "b"], "seed-2": ["bcf", "b"]}
    for name, scripts in walks.items():
        config = run_rival(flat, tmp_path / "many" / name, scripts).folder / "config.json"
        write_json(config, json.loads(config.read_text()) | {"settings": {}})
    run_rival(flat, tmp_path / "none", ["b", "b"])
    # SR is 100, 50 and 50.
    assert re.search(r"many \(3 seeds\) +66.67 ± 28.87", cli("compare", "many").out)
    assert r"66.67 $\pm$ 28.87" in roomwalk.compare("many").render("latex")
    later = roomwalk.compare("none", "many").runs[1]
    assert later.differences["sr"].mean == pytest.approx(200 / 3)
    assert [each.instr_id for each in later.gained] == ["0_0"]
    assert "seed-0" in cli("report", "many").error

    run_rival(flat, tmp_path / "many/seed-3", ["bcf", "bcf"], max_steps=2)
    assert "its max_steps differs" in cli("compare", "many").error


def test_every_format_marks_what_a_reader_must_know(runs, tmp_path):
    config = runs[1].folder / "config.json"
    changes = {"map": "known", "selected_from": 2349, "overridden": {"temperature": 0}}
    changes |= {"resumed_despite": ["seed"], "format_version": 2}  # Its marks are then derived.
    write_json(config, json.loads(config.read_text()) | changes)
    found = roomwalk.compare(*(run.folder for run in runs), by=["failure", "length"])
    marks = ["known map", "5 of 2,349", "overrode temperature", "resumed despite changes"]
    chart = " ".join(
        " ".join(ElementTree.parse(found.chart(tmp_path / "a.svg")).getroot().itertext()).split()
    )
    tables = found.render("latex").split("\n\n")
    for text in (chart, *tables, *map(found.render, ("text", "markdown", "csv", "json"))):
        assert [mark for mark in marks if mark not in text] == []


def test_a_table_leads_with_the_benchmarks_own_metrics(runs):
    file = runs[0].folder / "metrics.json"
    write_json(file, json.loads(file.read_text()) | {"leading_metrics": ["ndtw", "cls"]})
    assert str(roomwalk.compare(runs[0])).splitlines()[1].split()[:3] == ["Run", "nDTW", "CLS"]


def test_a_record_that_stands_twice_is_named_and_a_byte_order_mark_is_not(flat, tmp_path):
    run = roomwalk.run(data=flat, agent="reference", out=tmp_path / "run")
    file = run.folder / "episodes.jsonl"
    ids, lines = [each.instr_id for each in run.episodes()], file.read_text().splitlines(True)
    file.write_text("".join(lines), encoding="utf-8-sig")
    assert [each.instr_id for each in run.episodes()] == ids
    file.write_text("".join(lines * 2))
    with pytest.raises(
        roomwalk.InputError, match=f"line {len(ids) + 1}: episode {ids[0]} is on line 1 too"
    ):
        roomwalk.compare(run, run)


def test_a_run_is_scored_and_compared_by_its_own_goals(flat, tmp_path):
    (whole,) = DataFolder(flat).split("val_unseen")

    def stay(name, goal):
        record = {"instr_id": whole.instr_id, "scan": "flat", "instruction": "Go.", "heading": 0}
        record |= {"path": whole.path, "goal_viewpoints": [goal, "f"]}
        file = write_json(tmp_path / f"{name}.json", [record])
        return roomwalk.run(data=flat, episodes=file, agent="stay", out=tmp_path / name)

    here, there = stay("here", "a"), stay("there", "f")
    assert [roomwalk.score(each.folder).sr for each in (here, there)] == [100, 0]
    with pytest.raises(roomwalk.InputError, match="has one goal in here and another in there"):
        roomwalk.compare(here, there)


def test_named_episodes_with_another_goal_than_the_runs_are_refused(tmp_path):
    row = "path_id,scan,path,goal_viewpoints,instruction\n1,sample_house,hall_entrance,{},Go"
    (file := tmp_path / "own.csv").write_text(row.format("hall_middle"))
    run = roomwalk.run(data="sample", agent="stay", episodes=file, out=tmp_path / "run")
    file.write_text(row.format("Hall_Middle"))
    assert roomwalk.compare(run, episodes=file).episodes == 1
    file.write_text(row.format("toilet"))
    with pytest.raises(roomwalk.InputError, match="1_0 has one path in run and another in the ep"):
        roomwalk.compare(run, episodes=file)


@pytest.mark.parametrize(("edit", "part"), [("Stop,0", "instruction"), ("Go,1.5", "heading")])
def test_runs_on_other_instructions_or_headings_get_no_p_value(edit, part, tmp_path):
    row = "path_id,scan,path,instruction,heading\n1,sample_house,hall_entrance hall_middle,{}"
    runs, file = [], tmp_path / "own.csv"
    for name, text in (("first", "Go,0"), ("second", edit)):
        file.write_text(row.format(text))
        runs.append(roomwalk.run(data="sample", agent="stay", episodes=file, out=tmp_path / name))
    with pytest.raises(roomwalk.InputError, match=f"one {part} in first and another in second"):
        roomwalk.compare(*runs)


def rescale(flat, scale, only=None):
    (file,) = flat.rglob("flat_connectivity.json")
    nodes = json.loads(file.read_text())
    for node in nodes:
        if only in (None, node["image_id"]):
            node["pose"][3:12:4] = [scale * value for value in node["pose"][3:12:4]]
    write_json(file, nodes)


@pytest.mark.parametrize("moved", [None, "e"])  # Neither walk comes next to e.
@pytest.mark.parametrize("other", ["run", "predictions"])
def test_runs_in_other_buildings_get_no_p_value(other, moved, flat, tmp_path):
    before = run_rival(flat, tmp_path / "before", ["b"])

    def compared(name):
        if other == "run":
            return roomwalk.compare(before, run_rival(flat, tmp_path / name, [".", "b"]))
        walks = write_json(tmp_path / "theirs.json", [{"instr_id": "0_0", "trajectory": ["a"]}])
        return roomwalk.compare(before, walks, data=flat, episodes=tmp_path / "before.json")

    assert compared("same").episodes == 1
    rescale(flat, 2, moved)
    with pytest.raises(roomwalk.InputError, match="flat has other links or distances"):
        compared("after")


def test_a_partial_file_of_predictions_is_marked_in_every_format(runs, flat, tmp_path):
    theirs = write_json(tmp_path / "theirs.json", [{"instr_id": "0_0", "trajectory": list("abd")}])
    found = roomwalk.compare(theirs, runs[0], data=flat, episodes=tmp_path / "old.json")
    for style in ("text", "markdown", "csv", "latex", "json"):
        assert "predictions for 1 of 5" in found.render(style)


def test_breakdowns_by_failure_building_and_length(cli, runs):
    flags = ["old", "new", "--by", "failure", "--by", "Building", "--by", "length"]
    found = json.loads(cli("compare", *flags, "--json").out)["breakdowns"]
    means = {
        (table["by"], group["key"]): [run["mean"] for run in group["runs"]]
        for table in found
        for group in table["groups"]
    }
    assert means == {
        ("failure", "any"): [50, 25],
        ("failure", "passed_goal"): [0, 25],
        ("failure", "looped"): [0, 25],
        ("failure", "wrong_first_move"): [25, 0],
        ("failure", "stopped_early"): [25, 0],
        ("building", "flat"): [50, 75],
        ("length", "2"): [50, 100],
        ("length", "3"): [50, 50],
    }
    old, new = found[1]["groups"][0]["runs"]
    # Wilson's interval for 2 of 4 on paths of their own, at an effective sample size of 3.
    assert old["interval"] == pytest.approx([12.53, 87.47], abs=0.01)
    assert new["difference"]["mean"] == 25
    for style in ("text", "markdown", "latex"):
        printed = cli("compare", *flags, "--format", style).out.replace("\\", "")
        assert "50.0 [12.5, 87.5]" in printed and "Wrong first move" in printed
    rows = csv.DictReader(io.StringIO(cli("compare", *flags, "--format", "csv").out))
    looped = [(row["run"], row["count"]) for row in rows if row["group"] == "looped"]
    assert looped == [("old", "0.0"), ("new", "1.0")]


def test_a_comparisons_latex_compiles(runs, tmp_path):
    by = ["failure", "building", "length"]
    roomwalk.compare(*runs, names=["a_b", "100%"], by=by, out=tmp_path / "out.tex")
    assert "100% minus a" in compiled_text((tmp_path / "out.tex").read_text(), tmp_path)


@pytest.mark.parametrize("flags", [("--chart", "bars.svg"), ("--out", "page.html")])
def test_a_file_is_replaced_only_if_compare_wrote_it(flags, cli, runs, tmp_path):
    assert [cli("compare", "old", name, *flags).status for name in ("new", "old")] == [0, 0]
    (file := tmp_path / flags[1]).write_text("My own.")
    refused = cli("compare", "old", "new", *flags)
    assert (refused.status, refused.out, file.read_text()) == (2, "", "My own.")
