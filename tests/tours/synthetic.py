"""Panoramas with coloured discs at known bearings, drawn without roomwalk's geometry."""

import base64
import io
import json
import math

import numpy as np
from PIL import Image

from roomwalk.data.formats.files import yaml_text
from roomwalk.perception.tina.objects import Box, Detection

COLOURS = {"red": (255, 0, 0), "green": (0, 255, 0), "blue": (0, 0, 255), "yellow": (255, 255, 0)}
DISC_DEGREES = 5
GREY = 128

# For each Matterport face, the camera-frame direction of the pixel at (u, v).
FACES = (
    lambda u, v, one: (-u, -one, -v),
    lambda u, v, one: (-u, v, -one),
    lambda u, v, one: (-one, v, u),
    lambda u, v, one: (u, v, one),
    lambda u, v, one: (one, v, -u),
    lambda u, v, one: (-u, one, v),
)


def direction(heading, elevation):
    h, e = np.radians(heading), np.radians(elevation)
    return np.stack(
        np.broadcast_arrays(np.sin(h) * np.cos(e), np.cos(h) * np.cos(e), np.sin(e)), -1
    )


def degrees_apart(one, other):
    return abs((one - other + 180) % 360 - 180)


def sphere_directions(height=180, north=0):
    yaw = (np.arange(2 * height) + 0.5) / height * 180 - 180
    pitch = 90 - (np.arange(height) + 0.5) / height * 180
    return direction(yaw + north, pitch[:, None])


def face_directions(rotation, size=96):
    """World directions of the six faces, each one unit long along its face's axis."""
    steps = (np.arange(size) + 0.5) / size * 2 - 1
    u, v = np.meshgrid(steps, steps)
    return [np.stack(face(u, v, np.ones_like(u)), -1) @ rotation.T for face in FACES]


def paint(directions, markers):
    """`markers` maps a colour to its heading and elevation."""
    unit = directions / np.linalg.norm(directions, axis=-1, keepdims=True)
    pixels = np.full(unit.shape, GREY, np.uint8)
    for colour, bearing in markers.items():
        pixels[unit @ direction(*bearing) > math.cos(math.radians(DISC_DEGREES))] = COLOURS[colour]
    return pixels


def save_panorama(path, markers=None, north=0, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(paint(sphere_directions(north=north), markers or {})).save(path, **options)
    return path


def camera_rotation(heading, tilt):
    """Camera to world for axes x right, y down, z forward, pitched and rolled by `tilt`."""
    forward = direction(heading, tilt)
    right = direction(heading + 90, 0)
    down = np.cross(forward, right)
    cos, sin = math.cos(math.radians(tilt)), math.sin(math.radians(tilt))
    return np.stack([cos * right + sin * down, cos * down - sin * right, forward], axis=1)


def save_scan(root, markers, strip=False, room_radius=None):
    """A Matterport scan called `scan` in which `b` is 2 m east of `a`. Gives its folder."""
    folder = root / "v1" / "scans" / "scan" / "matterport_skybox_images"
    folder.mkdir(parents=True)
    records = []
    for name, x, rotation in (("a", 0, camera_rotation(70, 14)), ("b", 2, camera_rotation(200, 0))):
        directions = face_directions(rotation)
        faces = [paint(each, markers) for each in directions]
        if strip:
            Image.fromarray(np.hstack(faces)).save(folder / f"{name}_skybox_small.jpg", quality=95)
        for index, face in enumerate([] if strip else faces):
            Image.fromarray(face).save(folder / f"{name}_skybox{index}_sami.jpg", quality=95)
        if room_radius:
            depth = np.full((96, 6 * 96), room_radius * 4000, np.uint16)
            Image.fromarray(depth).save(folder / f"{name}_skybox_depth_small.png")
        pose = np.block([[rotation, np.array([[x], [0], [1.5]])], [np.array([0, 0, 0, 1])]])
        records.append(
            {
                "image_id": name,
                "pose": pose.ravel().tolist(),
                "included": True,
                "unobstructed": [name != "a", name != "b"],
            }
        )
    (root / "connectivity").mkdir()
    (root / "connectivity" / "scan_connectivity.json").write_text(json.dumps(records))
    return folder.parent


def save_tour(path, viewpoints, **header):
    content = header | {"viewpoints": viewpoints}
    path.write_text(yaml_text(content), "utf-8")
    return path


def where_is(pixels, colour):
    return np.abs(np.asarray(pixels, int) - COLOURS[colour]).max(axis=-1) < 90


def colours_at_centre(jpeg):
    """Those in the middle tenth of the picture, each way."""
    pixels = np.asarray(Image.open(io.BytesIO(jpeg)))
    middle = slice(round(len(pixels) * 0.45), round(len(pixels) * 0.55))
    return [colour for colour in COLOURS if where_is(pixels[middle, middle], colour).any()]


def colour_reader(request):
    """A script for the server: names the disc in a picture's middle; takes green for a door."""
    content = request["messages"][-1]["content"]
    if isinstance(content, str):
        return "Merged."
    text = next(part["text"] for part in content if "text" in part)
    url = next(part["image_url"]["url"] for part in content if "image_url" in part)
    colours = colours_at_centre(base64.b64decode(url.partition(",")[2]))
    if "?" in text:
        return "Yes." if "door" in text and "green" in colours else "No."
    return f"a {colours[0]} disc" if colours else "a wall"


def xmp(**values):
    attributes = " ".join(f'GPano:{key}="{value}"' for key, value in values.items())
    return f"<x:xmpmeta><rdf:Description {attributes}/></x:xmpmeta>".encode()


class DiscDetector:
    """A real, if narrow, detector: a disc of any colour is a chair."""

    def detect(self, views):
        return [list(self._discs(view)) for view in views]

    def _discs(self, view):
        for colour in COLOURS:
            rows, columns = np.nonzero(where_is(view, colour))
            if rows.size > 4:
                corners = columns.min(), rows.min(), columns.max() + 1, rows.max() + 1
                yield Detection("chair", 1.0, Box(*map(int, corners)))
