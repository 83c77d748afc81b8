import json
import subprocess
import sys

import pytest
from PIL import Image

from roomwalk import extras
from roomwalk.data.folder import DataFolder
from roomwalk.data.formats.perceived import ThreeViews
from roomwalk.perception.settings import PerceptionSettings
from roomwalk.perception.tina import captions
from tests.perception.conftest import contents
from tests.scripted_server import Raw, completion, text_of
from tests.tours.synthetic import colour_reader, save_panorama


def test_a_perceived_building_is_run_and_scored_in_hops(perceive, cli, flat, tmp_path):
    assert "in hops" in perceive(flat).out
    record = {"scan": "flat", "path_id": 1, "path": ["hall", "kitchen"], "instructions": ["Go."]}
    (tmp_path / "episodes.json").write_text(json.dumps([record]))
    for agent, success, length in (("reference", 100, 1), ("stay", 0, 0)):
        cli("run", "--data", "out", "--episodes", "episodes.json", "--agent", agent, "--out", agent)
        metrics = json.loads((tmp_path / agent / "metrics.json").read_text())
        assert (metrics["sr"], metrics["tl"]) == (success, length)


def test_a_language_model_merges_each_sector_and_writes_the_summary(
    perceive, flat, server, tmp_path
):
    perceive(flat)
    plain = DataFolder(tmp_path / "out").building("flat").observe("hall", 0)
    assert plain.summary == "A green disc."
    server.requests.clear()
    perceive(flat, flags=["--model", "openai/writer"])
    merged = DataFolder(tmp_path / "out").building("flat").observe("hall", 0)
    assert {merged.summary, *(sector.caption for sector in merged.sectors)} == {"Merged."}
    assert {request["model"] for request in server.requests} == {"writer"}
    assert any("level: a wall\nLooking down: a red disc" in text_of(r) for r in server.requests)


@pytest.mark.parametrize(
    ("answerer", "expected"), [("openai/eye", (2, "door", None)), ("none", (4, "stairs", None))]
)
def test_doors_and_stairs_come_from_answers_or_else_from_captions(
    answerer, expected, perceive, flat, server, tmp_path
):
    server.script = lambda request: colour_reader(request).replace("red disc", "staircase")
    perceive(flat, f"answerer={answerer}")
    sectors = DataFolder(tmp_path / "out").building("flat").observe("hall", 0).sectors
    seen = [(k, each.name, each.distance) for k in range(8) for each in sectors[k].objects]
    assert seen == [expected]


def test_work_that_is_cut_off_goes_on_where_it_stopped(perceive, flat, server, tmp_path):
    server.script = lambda asked: colour_reader(asked) if len(server.requests) <= 25 else Raw(401)
    assert perceive(flat).status != 0
    server.script = colour_reader
    server.requests.clear()
    assert perceive(flat).status == 0
    assert len(server.requests) == 25

    whole = contents(tmp_path / "out")
    min((tmp_path / "out" / "work").glob("captions-*")).write_text("{")
    server.requests.clear()
    perceive(flat)
    assert len(server.requests) in (1, 12)
    assert contents(tmp_path / "out") == whole


def test_a_broken_photo_is_named_and_joins_once_it_is_mended(perceive, flat, server, tmp_path):
    kitchen = tmp_path / "kitchen.png"
    good = kitchen.read_bytes()
    kitchen.write_bytes(good[:200])
    result = perceive(flat)
    assert result.status == 1
    assert f"kitchen is left out: {kitchen}: cannot be read" in result.err
    assert DataFolder(tmp_path / "out").graph("flat").links == {"hall": {}}

    kitchen.write_bytes(good)
    server.requests.clear()
    assert perceive(flat).status == 0
    assert len(server.requests) == 24 + 2
    assert list(DataFolder(tmp_path / "out").graph("flat").links["hall"]) == ["kitchen"]


def test_a_replaced_photo_is_seen_afresh_and_the_old_copy_goes(perceive, flat, tmp_path):
    perceive(flat)
    save_panorama(tmp_path / "hall.png", {"yellow": (0, 0)})
    perceive(flat)
    front = DataFolder(tmp_path / "out").building("flat").observe("hall", 0).sectors[0]
    assert "yellow" in front.caption
    assert len(list((tmp_path / "out" / "pictures" / "flat").iterdir())) == 2


def test_a_photo_on_the_web_is_not_fetched(perceive, server, tmp_path):
    (tmp_path / "t.json").write_text(json.dumps({"scenes": {"a": {"panorama": server.url}}}))
    assert "web address. Download it" in perceive(tmp_path / "t.json").error


def test_a_folder_with_other_things_is_not_touched(perceive, flat, tmp_path):
    save_panorama(tmp_path / "out" / "mine.png")
    before = contents(tmp_path / "out")
    assert "new or empty folder" in perceive(flat).error
    assert contents(tmp_path / "out") == before


def test_no_key_address_or_photo_tag_reaches_the_folder(
    perceive, flat, server, tmp_path, monkeypatch
):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-secret")
    exif = Image.Exif()
    exif[0x013B] = "secret owner"
    save_panorama(tmp_path / "hall.png", exif=exif)
    assert perceive(flat, f"vision_url={server.url}", flags=["--model", "openai/w"]).status == 0
    stored = b"".join(contents(tmp_path / "out").values())
    assert b"secret" not in stored
    assert b"127.0.0.1" not in stored


def test_the_budget_covers_every_model_and_the_cost_is_printed(perceive, flat, server):
    usage = {"prompt_tokens": 1000, "completion_tokens": 1}
    server.script = lambda request: completion(colour_reader(request), usage=usage)
    priced = ("price_in=1000", "price_out=0", "answerer=openai/asked", "batch_size=1")
    assert "needs the prices" in perceive(flat, flags=["--budget", 1]).error
    assert server.requests == []

    # A dollar a call: 24 captions, 24 answers, one way out, and then the language model.
    stopped = perceive(flat, *priced, flags=["--model", "openai/writer", "--budget", 50])
    assert (stopped.status != 0, len(server.requests)) == (True, 50)
    assert {request["model"] for request in server.requests} == {"eye", "asked", "writer"}
    assert "Cost: $50.00" in stopped.err
    server.requests.clear()
    finished = perceive(flat, *priced)
    assert f"Cost: ${len(server.requests)}.00" in finished.err


def test_photos_go_to_no_provider_that_was_given_no_address(cli, flat, server, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    flags = ("--model", "ollama/writer", "--set", "captioner=openai/eye")
    assert "vision_url=URL" in cli("perceive", flat, "--out", "out", *flags).error
    assert server.requests == []


def test_settings_are_checked_and_may_come_from_a_file(cli, perceive, flat, tmp_path):
    assert "Did you mean 'detector'" in perceive(flat, "detecter=x").error
    assert "--out DIR" in cli("perceive", flat).error
    (tmp_path / "config.yaml").write_text("field_of_view: 10")
    assert "field_of_view" in perceive(flat, flags=["--config", "config.yaml"]).error


def test_the_papers_preset_yields_to_a_given_setting():
    settings = PerceptionSettings.parse({"preset": "paper", "depth_model": "none"})
    assert "blip2" in settings.captioner
    assert "mask2former" in settings.segmenter
    assert settings.depth_model is None


def test_a_missing_extra_says_what_to_install(perceive, flat, monkeypatch):
    monkeypatch.setattr(extras, "find_spec", lambda name: None if name == "cv2" else name)
    assert 'pip install ".[vision]"' in perceive(flat).error


def test_the_light_modules_import_no_vision_library():
    modules = "perception.tina.answering", "perception.looking", "api.perceive", "data.folder"
    imports = "; ".join(f"import roomwalk.{each}" for each in modules)
    code = f"import sys; {imports}; print({{'torch', 'PIL', 'cv2'}} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


@pytest.mark.parametrize(
    ("written", "kept"),
    [
        ("a 3.5 m table. It is old.", "a 3.5 m table"),
        ("A photo of a sofa, a lamp, and a", "a sofa, a lamp"),
        ("a lamp that is on.", "a lamp that is on"),
        ("a\ndoor\x1b[2J", "a door[2J"),
        ("a square, square, square, square", "a square"),
        (
            "a b c d e f g h i j k l m, and a door with a white",
            "a b c d e f g h i j k l m, and a door",
        ),
        ("", ""),
    ],
)
def test_a_caption_is_one_tidy_line(written, kept):
    assert captions.tidy_caption(written) == kept


def test_a_plain_join_leads_with_the_level_view_and_repeats_nothing():
    joined = captions.join_views(ThreeViews(down="a bed", level="a bed", up="a lamp"))
    assert joined == "A bed; above, a lamp."


def test_a_plain_summary_passes_over_what_only_one_view_claims():
    levels = ["a busy street with cars, trams and neon signs", "a bedroom with a bed", "a lamp"]
    sectors = [ThreeViews("a bedroom floor", level, "a ceiling") for level in levels]
    assert captions.join_sectors(sectors, ["bed", "lamp"]) == "A bedroom with a bed; a lamp."
