"""The scout on five kinds of command, beside `random` and the blind control; then the sample house.

python -m benchmarks.scout_tracks MORE [--split val_unseen] [--sample N] [--weights FILE]

MORE is a folder with FGR2R_<split>.json, REVERIE_<split>.json and BBoxes.json. R2R is read from
$ROOMWALK_DATA. Long, Short and REVERIE are samples of 1,000, and the controls run on 600.
"""

import argparse
import ast
import csv
import json
import math
import re
import shutil
import tempfile
from dataclasses import asdict, replace
from itertools import accumulate
from pathlib import Path

from PIL import Image

import roomwalk
from roomwalk.data.folder import DataFolder
from roomwalk.data.formats.perceived import StoredBuilding, building_file
from roomwalk.data.formats.scenes import SceneFiles
from roomwalk.data.r4r import write_r4r
from roomwalk.scout.model import FORMAT_VERSION, KIND, SHIPPED_SCOUT
from roomwalk.training.scout.examples import TOUR_SPACING, in_tour, thinned
from roomwalk.weights import read_weights, write_weights
from roomwalk.world.observation import UPRIGHT

MOST_EPISODES = 1000
CONTROL_EPISODES = 600


def write_episodes(path, episodes):
    rows = [
        {
            "instr_id": each.instr_id,
            "scan": each.scan,
            "instruction": each.instruction,
            "heading": math.radians(each.heading),
            "path": each.path,
        }
        for each in episodes
    ]
    path.write_text(json.dumps(rows))
    return path


def short_episodes(data, split, fine_grained):
    """Each instruction's first opening that leads 1 to 3 moves, and 3 m or more."""
    whole = {each.instr_id: each for each in data.split(split)}
    for record in json.loads(fine_grained.read_text()):
        parts = zip(
            ast.literal_eval(record["new_instructions"]), record["chunk_view"], strict=False
        )
        for number, (chunks, spans) in enumerate(parts):
            episode = whole[f"{record['path_id']}_{number}"]
            word_ends = [each.end() for each in re.finditer(r"[\w'-]+\.?", episode.instruction)]
            for words, (_, last) in zip(accumulate(map(len, chunks[:-1])), spans, strict=False):
                path = episode.path[:last]
                metres = data.graph(episode.scan).distance(path[0], path[-1])
                if len(path) <= 4 and metres >= 3 and words < len(word_ends):
                    text = episode.instruction[: word_ends[words - 1]]
                    yield replace(episode, instruction=text, path=path)
                    break


def write_tours(data, split, root):
    """The split's buildings, thinned and with no scale, as `perceive` would store them."""
    episodes, tours = data.split(split), {}
    for scan in {each.scan for each in episodes}:
        graph, _ = tours[scan] = thinned(data.graph(scan), TOUR_SPACING)
        place = {
            "picture": "blank.jpg",
            "rotation": UPRIGHT,
            "north_from": "tour",
            "position": None,
        }
        viewpoints = {
            name: place
            | {"links": {end: asdict(way) | {"caption": ""} for end, way in ways.items()}}
            for name, ways in graph.links.items()
        }
        stored = StoredBuilding(has_depth=False, made_with={}, viewpoints=viewpoints)
        for source, copy in zip(
            SceneFiles.of(data.root, scan), SceneFiles.of(root, scan), strict=True
        ):
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, copy)
        building_file(root, scan).parent.mkdir(exist_ok=True)
        building_file(root, scan).write_text(stored.model_dump_json())
    Image.new("RGB", (64, 32)).save(root / "blank.jpg")
    toured = [in_tour(each, tours[each.scan][1]) for each in episodes]
    return write_episodes(root / "tour.json", [each for each in toured if len(each.path) > 1])


def make_tracks(data, split, more, work):
    """For each track, what `roomwalk.run` needs and the metrics that it is judged by."""
    short = short_episodes(data, split, more / f"FGR2R_{split}.json")
    ((long, _),) = write_r4r(data, work, split)
    goal, tours = more / f"REVERIE_{split}.json", work / "tours"
    tracks = {
        "R2R": ({"split": split}, "sr spl ndtw"),
        "Long": ({"episodes": long, "sample": MOST_EPISODES}, "sr ndtw"),
        "Short": (
            {"episodes": write_episodes(work / "short.json", short), "sample": MOST_EPISODES},
            "sr",
        ),
        "REVERIE": ({"episodes": goal, "sample": MOST_EPISODES}, "sr spl"),
        "Tour": ({"data": tours, "episodes": write_tours(data, split, tours)}, "sr"),
    }
    return {name: ({"data": data.root} | where, by.split()) for name, (where, by) in tracks.items()}


def write_blind(weights, path):
    """The same network with all text of the building hidden. It is not trained again."""
    arrays, about = read_weights(weights, KIND, FORMAT_VERSION)
    about["shape"]["blind"] = True
    kept = {name: values for name, values in arrays.items() if not name.startswith("place_scorer")}
    write_weights(path, KIND, about["format_version"], kept, about)
    return path


def cell(scores, metrics):
    """Each figure with half of its 95% interval."""
    figures = [
        f"{getattr(scores, each):.1f}±{(high - low) / 2:.1f}"
        for each in metrics
        for low, high in [scores.intervals[each]]
    ]
    return f"{' / '.join(figures)} (n={scores.episodes})"


def sample_house(weights):
    """Model-written commands, each with the places that count as right, or none."""
    house = DataFolder("sample").building("sample_house")
    navigator = roomwalk.load_agent("scout", settings={"weights": weights})
    places = [house.observe(each, 0) for each in house.scenes]
    with Path(__file__).with_name("sample_house_commands.csv").open() as file:
        for command, start, right in list(csv.reader(file))[1:]:
            agent, here, decision = navigator.start(command, known_map=places), start, None
            while not (decision and decision.stop):
                decision = agent.decide(house.observe(here, 0))
                here = (here, *decision.route)[-1]
            end = here if decision.end == "finished" else decision.end
            yield command, end, right.split() or ["not_found"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("more", type=Path)
    parser.add_argument("--split", default="val_unseen")
    parser.add_argument("--sample", type=int)
    parser.add_argument("--weights", type=Path, default=SHIPPED_SCOUT)
    parser.add_argument("--tracks", nargs="+", help="such as R2R Tour; by default all")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        scout = {"settings": {"weights": given.weights}}
        blind = {"settings": {"weights": write_blind(given.weights, work / "blind.safetensors")}}
        agents = {
            "`random`": {"agent": "random", "sample": CONTROL_EPISODES},
            "Blind": blind | {"sample": CONTROL_EPISODES},
            "Scout": scout,
            "Known map": scout | {"map": "known"},
        }
        print("| Track | " + " | ".join(agents) + " |\n|---" + "|--:" * len(agents) + "|")
        tracks = make_tracks(DataFolder(), given.split, given.more, work)
        for track, (where, metrics) in tracks.items():
            if given.tracks and track not in given.tracks:
                continue
            cells = []
            for number, agent in enumerate(agents.values()):
                if track == "Tour" and "map" in agent:
                    cells.append("")  # There the search is by pictures, which these tours lack.
                    continue
                sizes = filter(None, [given.sample, where.get("sample"), agent.get("sample")])
                options = where | agent | {"sample": min(sizes, default=None)}
                run = roomwalk.run(**options, out=work / f"{track}{number}")
                cells.append(cell(run.metrics, metrics))
            print(f"| {track}, {' / '.join(metrics)} | {' | '.join(cells)} |", flush=True)
    results = list(sample_house(given.weights))
    for label, is_absent in (
        ("commands end in the right place", False),
        ("absences are told", True),
    ):
        hits = [end in right for _, end, right in results if (right == ["not_found"]) == is_absent]
        print(f"Sample house, known map: {sum(hits)} of {len(hits)} {label}.")
    for command, end, right in results:
        if end not in right:
            print(f"  {command} -> {end}")


if __name__ == "__main__":
    main()
