import csv
import io
import json
import re
from xml.etree import ElementTree

import pytest

import roomwalk
from roomwalk.data.folder import DataFolder
from tests.builders import write_json
from tests.report.walks import run_walks

PATHS = ["abcf", "bcf", "decf", "ecf", "abde"]


@pytest.fixture
def runs(flat, tmp_path):
    """Of the four that both scored, `new` gains two and loses one."""
    return (
        run_walks(flat, tmp_path / "old", ["bcf", "a", "e", "cf", "bde"], PATHS),
        run_walks(flat, tmp_path / "new", ["bcfc", "cf", "ecf", "cf", "?"], PATHS),
    )


def test_runs_are_paired_on_the_episodes_that_both_scored(cli, runs):
    found = json.loads(cli("compare", "old", "new", "--json").out)
    old, new = found["runs"]
    assert (found["format_version"], found["episodes"], old["left_out"]) == (1, 4, 1)
    assert (old["scores"]["sr"], new["scores"]["sr"]) == (50, 75)
    assert new["differences"]["ne"]["mean"] == (3 - 7 - 5 + 0) / 4
    assert new["differences"]["sr"]["within_noise"]
    flips = {
        way: [(each["instr_id"], each["failure"]) for each in new[way]]
        for way in ("gained", "lost")
    }
    assert flips == {
        "gained": [("1_0", "wrong_first_move"), ("2_0", "stopped_early")],
        "lost": [("0_0", "passed_goal")],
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
        (["old", "house"], "no scored episode in common"),
        (["old", "other"], "one path in old and another in other"),
        (["old", "walk"], "walk: has no scored episode"),
    ],
)
def test_runs_that_cannot_be_compared_are_refused(arguments, cause, cli, runs, flat, tmp_path):
    roomwalk.run(agent="stay", limit=1, out="house")
    roomwalk.go("Stay.", agent="stay", out="walk")
    run_walks(flat, tmp_path / "other", ["b"], ["abd"])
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
        config = run_walks(flat, tmp_path / "many" / name, scripts).folder / "config.json"
        write_json(config, json.loads(config.read_text()) | {"fingerprints": {}})
    run_walks(flat, tmp_path / "none", ["b", "b"])
    # SR is 100, 50 and 50.
    assert re.search(r"many \(3 seeds\) +66.67 ± 28.87", cli("compare", "many").out)
    assert r"66.67 $\pm$ 28.87" in roomwalk.compare("many").render("latex")
    later = roomwalk.compare("none", "many").runs[1]
    assert later.differences["sr"].mean == pytest.approx(200 / 3)
    assert [each.instr_id for each in later.gained] == ["0_0"]
    assert "seed-0" in cli("report", "many").error

    run_walks(flat, tmp_path / "many/seed-3", ["bcf", "bcf"], max_steps=2)
    assert "its max_steps differs" in cli("compare", "many").error


def test_every_format_marks_what_a_reader_must_know(runs, tmp_path):
    config = runs[1].folder / "config.json"
    changes = {"map": "known", "selected_from": 2349, "overridden": {"temperature": 0}}
    write_json(config, json.loads(config.read_text()) | changes | {"resumed_despite": ["seed"]})
    found = roomwalk.compare(*(run.folder for run in runs))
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
        record |= {"path": whole.path, "goal_viewpoints": [goal]}
        file = write_json(tmp_path / f"{name}.json", [record])
        return roomwalk.run(data=flat, episodes=file, agent="stay", out=tmp_path / name)

    here, there = stay("here", "a"), stay("there", "f")
    assert [roomwalk.score(each.folder).sr for each in (here, there)] == [100, 0]
    with pytest.raises(roomwalk.InputError, match="has one goal in here and another in there"):
        roomwalk.compare(here, there)


@pytest.mark.parametrize(("goal", "is_named"), [("Hall_Middle", False), ("toilet", True)])
def test_episodes_with_another_goal_than_the_runs_are_named(goal, is_named, tmp_path, caplog):
    row = "path_id,scan,path,goal_viewpoints,instruction\n1,sample_house,hall_entrance,{},Go"
    (file := tmp_path / "own.csv").write_text(row.format("hall_middle"))
    run = roomwalk.run(data="sample", agent="stay", episodes=file, out=tmp_path / "run")
    file.write_text(row.format(goal))
    roomwalk.compare(run, episodes=file)
    assert ("Episode 1_0 has another start or goal" in caplog.text) == is_named


def test_episodes_that_were_edited_between_runs_are_named(tmp_path, caplog):
    row = "path_id,scan,path,instruction\n1,sample_house,hall_entrance hall_middle,{}"
    runs, file = [], tmp_path / "own.csv"
    for text in ("Go", "Stop"):
        file.write_text(row.format(text))
        runs.append(
            roomwalk.run(data="sample", agent="reference", episodes=file, out=tmp_path / text)
        )
    roomwalk.compare(runs[1], runs[1]), roomwalk.score(runs[1].folder)
    assert "1_0" not in caplog.text
    roomwalk.compare(*runs), roomwalk.score(runs[0].folder)
    assert "such as 1_0, have another instruction or heading" in caplog.text
    assert "episode 1_0 has changed since" in caplog.text


@pytest.mark.parametrize(("scale", "is_named"), [(1, False), (2, True)])
def test_a_building_that_was_rescaled_between_runs_is_named(
    flat, tmp_path, caplog, scale, is_named
):
    before = run_walks(flat, tmp_path / "before", ["bcf"])
    (file,) = flat.rglob("flat_connectivity.json")
    nodes = json.loads(file.read_text())
    for node in nodes:
        node["pose"][3:12:4] = [scale * each for each in node["pose"][3:12:4]]
    write_json(file, nodes)
    roomwalk.compare(before, run_walks(flat, tmp_path / "after", ["bcf", "b"]))
    assert ("flat has other links or distances" in caplog.text) == is_named
