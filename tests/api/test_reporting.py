import json
import subprocess
import sys

import pytest

import roomwalk
from tests.builders import FakeModel, write_json
from tests.report.walks import run_walks


@pytest.fixture
def run(flat, tmp_path):
    return run_walks(flat, tmp_path / "run", ["bcf", "bd"])


def test_the_same_page_is_rebuilt_after_the_data_has_moved(cli, run, flat):
    page = roomwalk.write_report(run)
    before = page.read_bytes()
    page.unlink()
    moved = flat.rename(flat.with_name("moved"))
    assert cli("report", run.folder).out == f"{page}\n"
    assert page.read_bytes() == before

    (run.folder / "buildings.json").unlink()
    refused = cli("report", run.folder)
    assert refused.status == 2 and "--data" in refused.error
    assert "lacks building flat" in cli("report", run.folder, "--data", "sample").error
    assert page.read_bytes() == before
    assert cli("report", run.folder, "--data", moved).status == 0


def test_a_killed_run_has_a_report(cli, run):
    (run.folder / "metrics.json").unlink()
    lines = run.folder / "episodes.jsonl"
    lines.write_bytes(lines.read_bytes()[:-20])
    assert cli("report", run.folder, "--out", "partial.html").status == 0


def test_buildings_from_a_newer_release_are_refused(cli, run):
    write_json(run.folder / "buildings.json", {"format_version": 2})
    assert "upgrade" in cli("report", run.folder).error


def test_the_report_of_predictions_goes_beside_them(cli, flat, tmp_path):
    file = write_json(tmp_path / "theirs.json", [{"instr_id": "1_0", "trajectory": list("abd")}])
    assert cli("report", file, "--data", flat).out == f"{tmp_path / 'theirs.report.html'}\n"
    write_json(file, [{"instr_id": "1_0", "trajectory": list("af")}])
    assert "jumps from a to f" in cli("report", file, "--data", flat).error


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["nowhere"], "does not exist"),
        (["flat"], "has no config.json"),
        (["run", "--out", "run/metrics.json"], "ends in .html"),
        (["run", "--photos", "-1"], "0 or more"),
        (["run", "--split", "train"], "knows its episodes"),
    ],
)
def test_bad_input_is_refused(arguments, cause, cli, run):
    refused = cli("report", *arguments)
    assert refused.status == 2 and cause in refused.error
    assert json.loads((run.folder / "metrics.json").read_text())["sr"] == 50


def test_repeated_prompts_take_next_to_no_room(flat, tmp_path):
    model = FakeModel(script=lambda request: f"Action: {request.choices[0]}")
    runs = [
        run_walks(flat, tmp_path / str(count), ["Go."] * count, agent="navgpt", model=model)
        for count in (1, 8)
    ]
    small, large = (roomwalk.write_report(run).stat().st_size for run in runs)
    prompts = sum(len(step.prompt) for each in runs[1].episodes() for step in each.steps)
    assert large - small < prompts / 100


def test_a_report_loads_no_heavy_library(tmp_path):
    run = roomwalk.go("Stay.", data="sample", agent="stay", out=tmp_path / "run")
    code = (
        "import sys, roomwalk; roomwalk.write_report(sys.argv[1]);"
        "print({'torch', 'matplotlib', 'pandas', 'cv2', 'scipy'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", code, run.folder], text=True) == "set()\n"


@pytest.mark.parametrize("damage", [lambda whole: whole[:-9], lambda _: b"", lambda _: b"[1]"])
def test_damaged_maps_are_written_again(damage, cli, run):
    file = run.folder / "buildings.json"
    whole = file.read_bytes()
    file.write_bytes(damage(whole))
    assert cli("report", run.folder).status == 0
    assert file.read_bytes() == whole


def test_a_page_is_replaced_only_if_report_wrote_it(cli, run, tmp_path):
    assert [cli("report", "run", "--out", "page.html").status for _ in range(2)] == [0, 0]
    (file := tmp_path / "index.html").write_text("My site.")
    assert (cli("report", "run", "--out", file).status, file.read_text()) == (2, "My site.")
