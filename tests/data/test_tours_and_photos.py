"""Tours and photos in each saved form, through `roomwalk perceive`."""

import json

import numpy as np
import pytest

from roomwalk.data.folder import DataFolder
from tests.data.test_saved_forms import encodings, save
from tests.scripted_server import ScriptedServer

Image = pytest.importorskip("PIL.Image", reason="needs the vision extra")

YAML = """\
name: flat
viewpoints:
  salle à manger: {photo: a.png, heading: 0, links: {台所: 12.5}}
  台所: {photo: a.png, heading: 0, links: {salle à manger: -167.5}}
"""
SCENES = {
    here: {"panorama": "a.png", "northOffset": 0, "hotSpots": [{"sceneId": there, "yaw": yaw}]}
    for here, there, yaw in (("salle à manger", "台所", 12.5), ("台所", "salle à manger", -167.5))
}
JSON = json.dumps({"scenes": SCENES}, ensure_ascii=False, indent=1)
TOURS = {
    **encodings(".yaml", YAML),
    **encodings(".json", JSON),
    "capitals.yaml": "start: SALLE À MANGER\n" + YAML.replace("{salle à", "{Salle À"),
    "no-break spaces.yaml": YAML.replace(": ", ":\xa0"),
    "comma.yaml": YAML.replace("12.5", '" 12,5"').replace("photo", "Photo"),
    "comma.json": JSON.replace("12.5", '"12,5 "').replace("sceneId", "SceneID"),
}


@pytest.fixture(scope="module")
def server():
    with ScriptedServer(lambda _: "A room.") as running:
        yield running


@pytest.fixture
def perceive(cli, server, tmp_path):
    settings = ["captioner=openai/eye", "answerer=none", "detector=none", "view_size=64"]
    flags = [part for each in settings for part in ("--set", each)]
    return lambda tour: cli("perceive", tour, "--out", "out", "--base-url", server.url, *flags)


def sphere(tmp_path):
    """Dark but for the top left quarter, so that any turn or flip shows."""
    (tmp_path / "my files").mkdir()
    pixels = np.full((128, 256, 3), 40, np.uint8)
    pixels[:64, :128] = 200
    return Image.fromarray(pixels)


@pytest.mark.parametrize("name", TOURS)
def test_tours(perceive, tmp_path, name):
    sphere(tmp_path).save(tmp_path / "my files/a.png")
    result = perceive(save(tmp_path, name, TOURS[name]))
    assert result.status == 0, result.err
    data = DataFolder(tmp_path / "out")
    links = data.graph(*data.scans()).links
    headings = [links["salle à manger"]["台所"].heading, links["台所"]["salle à manger"].heading]
    assert headings == pytest.approx([12.5, 192.5])


def turned(image):
    exif = Image.Exif()
    exif[0x0112] = 6
    return image.transpose(Image.Transpose.ROTATE_90), {"exif": exif}


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("turned.jpg", turned),
        ("CAPITALS.JPG", lambda image: (image, {})),
        ("alpha.png", lambda image: (image.convert("RGBA"), {})),
        ("grey.png", lambda image: (image.convert("L"), {})),
    ],
)
def test_photos(perceive, tmp_path, name, change):
    image, options = change(sphere(tmp_path))
    image.save(tmp_path / "my files" / name, **options)
    assert perceive(save(tmp_path, "t.yaml", YAML.replace("a.png", name))).status == 0
    (file,) = DataFolder(tmp_path / "out").building("flat").scenes["台所"].pictures.files
    with Image.open(file) as stored:
        quarters = np.asarray(stored.convert("L").resize((2, 2), Image.Resampling.BOX), float)
    assert quarters == pytest.approx(np.array([[200, 40], [40, 40]]), abs=4)


def test_an_ordinary_photo_is_called_no_panorama(perceive, tmp_path):
    sphere(tmp_path).resize((160, 120)).save(tmp_path / "my files/a.png")
    result = perceive(save(tmp_path, "t.yaml", YAML))
    assert result.status == 2
    assert "a.png" in result.error
    assert "panorama" in result.error
