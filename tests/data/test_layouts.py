import json
import shutil

import pytest

from roomwalk.data.folder import DataFolder
from roomwalk.data.formats.matterport import find_skybox_folder
from tests.builders import write_flat, write_json

RECORD = {"scan": "flat", "path_id": 1, "path": [*"abcf"], "heading": 0, "instructions": ["Go."]}


@pytest.fixture
def navgpt(tmp_path):
    """NavGPT's checkout, which has no plain R2R files."""
    root = write_flat(tmp_path / "NavGPT/datasets/R2R")
    (root / "annotations/R2R_val_unseen.json").unlink()
    write_json(root / "annotations/R2R_train_enc.json", [RECORD | {"instr_encodings": [[101]]}])
    single = {"instr_id": "1_2", "instruction": "Go.", "instructions": None}
    write_json(root / "annotations/R2R_val_unseen_instr.json", [RECORD | single])
    (root / "connectivity/._flat_connectivity.json").write_bytes(b"\0\5\26\7")
    return tmp_path / "NavGPT"


@pytest.fixture
def duet(tmp_path):
    """DUET's checkout, which has features where NavGPT's has text."""
    root = write_flat(tmp_path / "VLN-DUET/datasets/R2R")
    for folder in root.glob("observations*"):
        shutil.rmtree(folder)
    (root / "annotations/R2R_val_unseen.json").rename(root / "annotations/R2R_val_unseen_enc.json")
    write_json(root / "annotations/scanvp_candview_relangles.json", {"flat_a": {}})
    reverie = root.parent / "REVERIE/annotations"
    write_json(reverie / "REVERIE_val_unseen_enc.json", [RECORD | {"id": "1_5", "objId": 5}])
    write_json(reverie / "BBoxes.json", {"flat_f": {"5": {"visible_pos": [1]}}})
    return tmp_path / "VLN-DUET"


def check(cli, folder):
    result = cli("data", "check", folder, "--json")
    return result.status, json.loads(result.out)


@pytest.mark.parametrize("inner", ["", "datasets", "datasets/R2R", "datasets/R2R/annotations"])
def test_a_checkout_is_found_from_any_of_its_folders(replay, navgpt, duet, inner):
    for checkout, instr_id in ((navgpt, "1_2"), (duet, "1_0")):
        found = replay("--data", checkout / inner)
        assert f"Data: {checkout / 'datasets/R2R'}\n" in found["err"]
        assert (found["episodes"][0]["instr_id"], found["metrics"]["sr"]) == (instr_id, 100)


@pytest.mark.parametrize("split", ["train", "train_enc", "R2R_train_enc.json"])
def test_a_split_answers_to_its_short_and_long_names(replay, navgpt, split):
    assert replay("--data", navgpt, "--split", split)["episodes"][0]["instr_id"] == "1_0"


def test_without_text_only_blind_agents_and_scoring_work(cli, replay, duet):
    found = replay("--data", duet, "--split", "REVERIE_val_unseen", agent="random")
    where = ("--data", duet, "--split", "REVERIE_val_unseen")
    assert json.loads(cli("score", found["folder"], *where, "--json").out)["episodes"] == 1
    assert cli("report", found["folder"] / "submission.json", *where).status == 0
    reader = ("--agent", "navgpt", "--model", "hf/./absent")
    for command in (("run", "--dry-run"), ("go", "Walk on.")):
        assert "has no text observations" in cli(*command, *reader, "--data", duet).error
    status, report = check(cli, duet)
    assert (status, report["with_text"], report["problems"]) == (0, 0, [])
    assert [each["name"] for each in report["splits"]] == ["REVERIE_val_unseen", "val_unseen"]
    assert [support[:2] for support in report["agents"].values()] == ["ye", "no"]


def test_a_split_runs_in_the_buildings_that_are_there(cli, replay, flat):
    graphs = flat / "connectivity"
    shutil.copy(graphs / "flat_connectivity.json", graphs / "blank_connectivity.json")
    records = [RECORD | {"scan": s, "path_id": s} for s in ("flat", "blank", "absent")]
    write_json(flat / "annotations/R2R_val_unseen.json", records)
    split = DataFolder(flat).read_split("val_unseen")
    assert (len(split.episodes), split.total, split.missing_buildings) == (
        1,
        3,
        ("blank", "absent"),
    )
    found = replay("--data", flat)
    assert [each["scan"] for each in found["episodes"]] == ["flat", "blank"]
    assert "1 of the 3 episodes of val_unseen are left out, as absent" in found["err"]
    estimate = cli("run", "--data", flat, "--agent", "navgpt", "--dry-run")
    assert "2 of the 3 episodes" in estimate.err
    assert "Estimate for 1 episodes" in estimate.out
    status, report = check(cli, flat)
    (split,) = report["splits"]
    assert (status, split["episodes"], split["with_graph"], split["with_text"]) == (0, 3, 2, 1)
    printed = cli("data", "check", "--data", flat).out
    for gap in ("episodes in absent", "No text observations for blank", "No object lists for flat"):
        assert gap in printed
    assert "No train split to draw exemplars from" in printed


def test_check_lists_every_damaged_file(cli, flat):
    write_json(flat / "annotations/R2R_train.json", [RECORD | {"path": [*"az"]}])
    write_json(flat / "observations_summarized/flat_summarized.json", {"a": "A hall."})
    (flat / "connectivity/lfs_connectivity.json").write_text("version https://git-lfs.github.com")
    write_json(flat / "connectivity/huge_connectivity.json", [{}] * 5001)
    status, report = check(cli, flat)
    causes = ["nothing for viewpoint b", "limit is 5000", "Git LFS", "1_0: flat has no viewpoint"]
    assert status == 2
    for problem, cause in zip(report["problems"], causes, strict=True):
        assert cause in problem


def test_check_notices_neighbours_that_are_not_the_graphs(cli, flat):
    write_json(flat / "navigable/flat_navigable.json", {"a": {"b": {}}, "b": {"a": {}}})
    assert "gives b other neighbours" in check(cli, flat)[1]["gaps"][0]


def test_a_folder_with_no_data_says_how_to_get_some(cli, tmp_path):
    assert "roomwalk data fetch" in cli("data", "check", tmp_path).error
    assert "--archive" in cli("data", "check", write_json(tmp_path / "R2R.zip", 0)).error


def test_a_building_with_half_its_text_is_left_out(cli, flat):
    for name in ("connectivity/{}_connectivity.json", "observations_summarized/{}_summarized.json"):
        shutil.copy(flat / name.format("flat"), flat / name.format("half"))
    records = [RECORD | {"scan": scan, "path_id": scan} for scan in ("flat", "half")]
    write_json(flat / "annotations/R2R_val_unseen.json", records)
    result = cli("run", "--data", flat, "--agent", "navgpt", "--dry-run")
    assert "1 of the 2 episodes of val_unseen are left out, as half" in result.err
    assert "observations_list_summarized/half.json: is missing" in cli("data", "check", flat).out


def test_too_large_a_building_is_refused_from_its_first_viewpoint(cli, flat):
    opening = json.dumps([{"unobstructed": [False] * 5001}])[:-1]
    (flat / "connectivity/flat_connectivity.json").write_text(opening + ", never parsed")
    assert "limit is 5000" in cli("run", "--agent", "stay", "--data", flat).error


def test_objects_are_read_or_the_cause_is_named(cli, flat):
    file = flat / "objects_list/flat.json"
    write_json(file, {"A ": [{"bed": {"distance": 1.5}, "sofa": {"distance": 9}}] * 8})
    (bed,) = DataFolder(flat).building("flat").scenes["a"].sectors[0].objects
    assert (bed.name, bed.distance) == ("bed", 1.5)
    write_json(file, {"a": [{"sofa": {"Distance (m)": 9}}] * 8})
    assert "has 'Distance (m)'" in check(cli, flat)[1]["problems"][0]
    write_json(file, {"elsewhere": [{}] * 8})
    assert "has none of the building's viewpoints" in check(cli, flat)[1]["problems"][0]


def test_pictures_that_cannot_be_used_are_named(tmp_path, monkeypatch, caplog):
    monkeypatch.setenv("ROOMWALK_MATTERPORT", str(tmp_path))
    (tmp_path / "s").mkdir()
    (tmp_path / "s" / "matterport_skybox_images.zip").touch()
    assert find_skybox_folder(tmp_path / "data", "s") is None
    assert "zip is not read" in caplog.text and "gives no pictures" in caplog.text


def test_a_transposed_pose_is_refused(cli, flat):
    pose = [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 2, 0, 0, 1]
    viewpoint = {"image_id": "a", "pose": pose, "included": True, "unobstructed": [False]}
    write_json(flat / "connectivity/flat_connectivity.json", [viewpoint])
    assert "a: its pose is written column by column" in check(cli, flat)[1]["problems"][0]
