import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from roomwalk.tours import read_tour
from roomwalk.tours.photos import BadPhoto, read_depth
from roomwalk.tours.sphere import read_sphere
from roomwalk.world.observation import Panorama
from tests.tours.synthetic import direction, paint, where_is, xmp

CLEAN = np.random.default_rng(0).integers(0, 255, (16, 32, 3), np.uint8)


def read(path):
    return read_sphere(Panorama((path,)))


@pytest.mark.parametrize(("orientation", "quarter_turns"), [(3, 2), (6, 1), (8, -1)])
def test_exif_rotation_is_applied(orientation, quarter_turns, tmp_path):
    exif = Image.Exif()
    exif[0x0112] = orientation
    Image.fromarray(np.rot90(CLEAN, quarter_turns)).save(tmp_path / "a.PNG", exif=exif)
    assert (read(tmp_path / "a.PNG") == CLEAN).all()


def test_alpha_hides_only_what_is_transparent(tmp_path):
    alpha = np.full((16, 32, 1), 255, np.uint8)
    alpha[12:] = 0
    Image.fromarray(np.concatenate([CLEAN, alpha], -1)).save(tmp_path / "a.png")
    assert (read(tmp_path / "a.png") == CLEAN * (alpha > 0)).all()


@pytest.mark.parametrize("scale", [np.uint8(1), np.uint16(257)])
def test_grey_of_8_or_16_bits_keeps_its_shades(scale, tmp_path):
    Image.fromarray(CLEAN[..., 0] * scale).save(tmp_path / "a.png")
    assert (read(tmp_path / "a.png") == CLEAN[..., :1]).all()


def test_a_large_photo_is_reduced(tmp_path):
    Image.new("L", (8192, 4096), 77).save(tmp_path / "a.jpg")
    assert read(tmp_path / "a.jpg").shape == (2048, 4096, 3)


def test_a_heic_photo_is_read_upright():
    """The file holds a picture on its side, and the turn that puts red left and blue right."""
    sphere = read(Path(__file__).with_name("red_blue.heic"))
    assert sphere.shape == (64, 128, 3)
    assert where_is(sphere[:, :60], "red").all()
    assert where_is(sphere[:, 68:], "blue").all()


@pytest.mark.parametrize(
    ("degrees", "horizon", "tags"),
    [
        (360, 300, {"CroppedAreaTopPixels": -300}),
        (180, 420, {"CroppedAreaTopPixels": -420}),
        (180, 420, {"CroppedAreaTopPixels": 1980, "FullPanoHeightPixels": 4800}),
        (264.6, 300, None),
    ],
)
def test_a_cylinder_puts_things_at_their_true_angles(degrees, horizon, tags, tmp_path):
    radius = 2400 / np.radians(degrees)
    yaw = ((np.arange(2400) + 0.5) / 2400 - 0.5) * degrees
    pitch = np.degrees(np.arctan((horizon - np.arange(600) - 0.5) / radius))
    pixels = paint(direction(yaw[::4], pitch[::4, None]), {"red": (60, 22)})
    sizes = {"CroppedAreaImageWidthPixels": 2400, "CroppedAreaImageHeightPixels": 600}
    sizes["FullPanoWidthPixels"] = 2400 * 360 / degrees
    packet = xmp(ProjectionType="cylindrical", **sizes, **tags) if tags else b""
    Image.fromarray(pixels).resize((2400, 600)).save(tmp_path / "a.jpg", xmp=packet)
    sphere = read_sphere(read_tour(tmp_path).viewpoints["a.jpg"].panorama, widest=720)
    rows, columns = np.nonzero(where_is(sphere, "red"))
    across, down = (np.array([columns.mean(), rows.mean()]) + 0.5) * 180 / len(sphere)
    assert (across - 180, 90 - down) == pytest.approx((60, 22), abs=0.8)


def png_claiming(width, height):
    def chunk(content):
        return struct.pack(">I", len(content) - 4) + content + zlib.crc32(content).to_bytes(4)

    header = b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + chunk(header) + chunk(b"IDAT")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "is missing"),
        (b"", "is not a JPEG"),
        (b"version https://git-lfs", "Git LFS pointer"),
        (png_claiming(17000, 8500), "is too large"),
        (png_claiming(90000, 45000), "is too large"),
        (png_claiming(200, 100), "cannot be read"),
    ],
)
def test_a_bad_file_is_named_with_its_cause(content, cause, tmp_path):
    if content is not None:
        (tmp_path / "a.png").write_bytes(content)
    with pytest.raises(BadPhoto, match=f"a.png: .*{cause}"):
        read(tmp_path / "a.png")


def test_an_ordinary_photo_is_no_panorama_and_no_depth_image(tmp_path):
    Image.new("RGB", (40, 30)).save(tmp_path / "a.png")
    with pytest.raises(BadPhoto, match=r"not a 360° panorama.*1\.33 times"):
        read(tmp_path / "a.png")
    with pytest.raises(BadPhoto, match="not a depth image"):
        read_depth(tmp_path / "a.png", 1000)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tif", "bmp"])
def test_a_damaged_photo_is_read_or_refused(suffix, tmp_path):
    path, rng, refused = tmp_path / f"a.{suffix}", np.random.default_rng(1), 0
    Image.fromarray(CLEAN).save(path)
    whole = path.read_bytes()
    for _ in range(40):
        damaged = bytearray(whole[: rng.choice([len(whole), rng.integers(1, len(whole))])])
        damaged[rng.integers(min(len(damaged), 200))] = rng.integers(256)
        path.write_bytes(damaged)
        try:
            height, width, channels = read(path).shape
            assert (width, channels) == (2 * height, 3)
        except BadPhoto:
            refused += 1
    assert refused
