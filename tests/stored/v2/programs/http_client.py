"""A stand-in for a robot: it walks R2R from its files, and asks a server where to go.

    roomwalk serve &
    python examples/http_client.py R2R_FOLDER --limit 20 --out walks.json
    roomwalk score walks.json --data R2R_FOLDER

It needs only the standard library.
"""

import argparse
import http.client
import json
import math
import os
import random
import re
import uuid
from functools import cache
from pathlib import Path
from urllib.parse import urlsplit


class Server:
    def __init__(self, url):
        self.connection = http.client.HTTPConnection(urlsplit(url).netloc, timeout=600)

    def call(self, method, path, body=None):
        headers = {"Content-Type": "application/json", "Idempotency-Key": str(uuid.uuid4())}
        if token := os.environ.get("ROOMWALK_TOKEN"):
            headers["Authorization"] = f"Bearer {token}"
        for tries_left in (2, 1, 0):
            try:
                self.connection.request(method, path, body and json.dumps(body).encode(), headers)
                response = self.connection.getresponse()
                reply = json.loads(response.read() or "{}")
                break
            except OSError as error:  # With the same key, a step that did arrive is taken once.
                self.connection.close()
                if not tries_left:
                    raise SystemExit(f"No answer ({error}). Is roomwalk serve running?") from None
        if response.status >= 400:
            raise SystemExit(f"{method} {path}: {response.status}, {reply['detail']}")
        return reply


@cache
def read(data, file):
    return json.loads((Path(data) / file).read_bytes())


@cache
def ways_in(data, scan):
    """For each place, the compass heading, elevation and distance of each neighbour."""
    places = read(data, f"connectivity/{scan}_connectivity.json")

    def way(start, end):
        x, y, z = (end["pose"][axis] - start["pose"][axis] for axis in (3, 7, 11))
        heading, elevation = math.atan2(x, y), math.atan2(z, math.hypot(x, y))
        return math.degrees(heading) % 360, math.degrees(elevation), math.hypot(x, y, z)

    return {
        start["image_id"]: {
            end["image_id"]: way(start, end)
            for end, is_open in zip(places, start["unobstructed"], strict=True)
            if is_open and end["included"] and end is not start
        }
        for start in places
    }


def observe(data, scan, place, heading, one_camera):
    captions = read(data, f"observations_list_summarized/{scan}.json")[place]
    three_views = read(data, f"observations_list/{scan}.json")[place]
    objects = read(data, f"objects_list/{scan}.json")[place]
    views = [
        {
            "heading": 45 * k - heading,
            "fov": 45,
            "caption": captions[k],
            "view_captions": re.findall(r"^\w+:\s*(.*?)\s*$", three_views[k], re.MULTILINE),
            "objects": [
                {"name": re.sub(r"/otherroom|_\d+$", "", name), "distance": seen["distance"]}
                for name, seen in objects[k].items()
            ],
        }
        for k in ([int(heading / 45 + 0.5) % 8] if one_camera else range(8))
    ]
    candidates = [
        {"id": name, "heading": bearing - heading, "elevation": elevation, "distance": distance}
        for name, (bearing, elevation, distance) in ways_in(data, scan)[place].items()
    ]
    seen = {"viewpoint": place, "heading": heading, "views": views, "candidates": candidates}
    if not one_camera:  # The summary tells of the whole panorama.
        seen["summary"] = read(data, f"observations_summarized/{scan}_summarized.json")[place]
    return seen


def episodes_of(data, split):
    return [
        {**record, "instr_id": f"{record['path_id']}_{number}", "instruction": text}
        for record in read(data, f"annotations/R2R_{split}.json")
        for number, text in enumerate(record["instructions"])
    ]


def walk(server, data, episode, blocked=0.0, one_camera=False, max_steps=15):
    """The places walked through. Each move fails with the chance `blocked`."""
    scan, path, heading = episode["scan"], episode["path"][:1], math.degrees(episode["heading"])
    seed = f"0/{episode['instr_id']}"
    luck = random.Random(f"doors {seed}")
    new = {"instruction": episode["instruction"], "max_steps": max_steps, "seed": seed}
    address = f"/v1/episodes/{server.call('POST', '/v1/episodes', new)['id']}"
    for _ in range(max_steps):
        seen = observe(data, scan, path[-1], heading, one_camera)
        decision = server.call("POST", f"{address}/steps", seen)
        for place in decision["route"]:
            if luck.random() < blocked:
                break  # The next observation tells the agent, and even a stop is thought over.
            # From the way back, as `run` has it: rounding decides if that is 180° left or right.
            heading = (ways_in(data, scan)[place][path[-1]][0] + 180) % 360
            path.append(place)
        else:
            if decision["stop"]:
                break
    server.call("DELETE", address)
    return path


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", help="a folder of R2R in NavGPT's layout")
    parser.add_argument("--url", default="http://127.0.0.1:8360")
    parser.add_argument("--split", default="val_unseen")
    parser.add_argument("--limit", type=int)
    parser.add_argument("--blocked", type=float, default=0.0, help="the chance that a move fails")
    parser.add_argument("--one-camera", action="store_true", help="send only the view ahead")
    parser.add_argument("--out", type=Path, default=Path("walks.json"))
    flags = parser.parse_args()
    server, walks = Server(flags.url), []
    for episode in episodes_of(flags.data, flags.split)[: flags.limit]:
        path = walk(server, flags.data, episode, flags.blocked, flags.one_camera)
        walks.append(
            {"instr_id": episode["instr_id"], "trajectory": [[each, 0, 0] for each in path]}
        )
    flags.out.write_text(json.dumps(walks))
    print(f"{len(walks)} walks are in {flags.out}")
