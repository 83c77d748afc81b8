import pytest

from roomwalk.perception.tina.models import TinaModels
from tests.scripted_server import ScriptedServer
from tests.tours.synthetic import DiscDetector, colour_reader, save_panorama, save_tour


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.suffix != ".lock")
    return {path: path.read_bytes() for path in files}


@pytest.fixture
def server():
    with ScriptedServer(colour_reader) as running:
        yield running


@pytest.fixture
def perceive(cli, server, tmp_path):
    """The real command, writing to `out`, with a server that reads colours as its only model."""

    def run(source, *settings, flags=()):
        quick = ["captioner=openai/eye", "answerer=none", "detector=none", "view_size=64"]
        sets = [part for each in (*quick, *settings) for part in ("--set", each)]
        out = tmp_path / "out"
        return cli("perceive", source, "--out", out, "--base-url", server.url, *sets, *flags)

    return run


@pytest.fixture
def flat(tmp_path):
    """Two rooms. The hall's photo faces north and the kitchen's south; the kitchen is east."""
    save_panorama(tmp_path / "hall.png", {"green": (90, 0), "red": (180, -30)})
    save_panorama(tmp_path / "kitchen.png", {"blue": (270, 0)}, north=180)
    viewpoints = {
        "hall": {"photo": "hall.png", "links": {"kitchen": 90}},
        "kitchen": {"photo": "kitchen.png", "links": {"hall": 90}},
    }
    return save_tour(tmp_path / "flat.yaml", viewpoints)


@pytest.fixture
def discs_are_detected(monkeypatch):
    monkeypatch.setattr(TinaModels, "detector", DiscDetector())
