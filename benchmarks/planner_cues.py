"""How often the guesses in `planner`'s prompt hold, against Matterport's labels. No model is run.

python -m benchmarks.planner_cues --data R2R --labels FOLDER

FOLDER holds house_pano_info.json and region_label.txt, as the ORIST repository lists Matterport's
room types. It reads the ten train buildings on which the wording was developed.
"""

import argparse
import json
from collections import defaultdict
from pathlib import Path

from roomwalk.agents.parts.landmarks import Describer, is_room, mentions
from roomwalk.agents.parts.surroundings import Surroundings
from roomwalk.data.folder import DataFolder

LEVEL_METRES = 0.2
OUR_NAMES = {"toilet": "bathroom", "tv": "home cinema", "rec": "games room", "workout": "gym"}


def room_types(folder):
    """By building and viewpoint: the number of its label, and our names for that type of room."""
    names = []
    for line in (folder / "region_label.txt").read_text().splitlines():
        label = line.partition(",")[2].split("/")
        kinds = {mention.kind for mention in mentions(", ".join(label)) if is_room(mention.kind)}
        names.append(kinds | {OUR_NAMES.get(label[0])})
    labels = json.loads((folder / "house_pano_info.json").read_text())
    return {
        scan: {viewpoint: (number, names[number]) for viewpoint, number in places.items()}
        for scan, places in labels.items()
    }


def checks(observation, rooms, floors, around):
    """Each guess about one place, and whether it holds."""
    here = observation.viewpoint
    if named := around.place(observation).room:
        guesses = named.split(" or ")
        yield f"{len(guesses)} type(s) of room: right", not rooms[here][1].isdisjoint(guesses)
    for way in (way for way in observation.candidates if way.id in rooms):
        if crossing := around.crossing(observation, way):
            yield f"{crossing}: the type of room changes", rooms[way.id][0] != rooms[here][0]
        if height := around.height(observation, way):
            climbs = abs(floors[way.id] - floors[here]) > LEVEL_METRES
            yield f"{height.split()[0]} ...: the floor changes height", climbs


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", required=True, type=Path)
    parser.add_argument("--labels", required=True, type=Path)
    flags = parser.parse_args()
    data, rooms, results = DataFolder(flags.data), room_types(flags.labels), defaultdict(list)
    for scan in sorted({episode.scan for episode in data.split("train")})[::5][:10]:
        building, around = data.building(scan), Surroundings(Describer("Go."))
        poses = json.loads((flags.data / f"connectivity/{scan}_connectivity.json").read_text())
        floors = {pose["image_id"]: pose["pose"][11] - pose["height"] for pose in poses}
        for viewpoint in building.graph.links.keys() & rooms[scan].keys():
            for guess, holds in checks(building.observe(viewpoint, 0), rooms[scan], floors, around):
                results[guess].append(holds)
    for guess, held in sorted(results.items()):
        print(f"{guess:<52}{sum(held) / len(held):>5.0%} of {len(held):,}")


if __name__ == "__main__":
    main()
