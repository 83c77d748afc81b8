"""Does `go` end in the right place on real tours, with their names and with every name hidden?

    python benchmarks/goals.py IMAGES OUT [--misses]

IMAGES holds visit360/, hacksburg/ and mylovelyhome/. The tours are perceived into OUT, once. Each
command of goal_commands.yaml is planned from every place of its tour, and counts once: by the share
of the starts from which it succeeds.
"""

import argparse
import csv
import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path
from statistics import mean
from typing import Any

from tabulate import tabulate

import roomwalk
from roomwalk.agents.goals import plan_goal
from roomwalk.data.folder import DataFolder
from roomwalk.data.formats.files import read_yaml
from roomwalk.evaluation.statistics import rate_interval
from roomwalk.world.building import Building
from roomwalk.world.graph import Graph

TOURS = {
    "domus": "visit360/visit/visit_domus.json",
    "fablab": "visit360/visit/visit_Fablab.json",
    "casemate": "visit360/visit/visit_casemate.json",
    "polytech": "visit360/visit/visit_polytech.json",
    "hacksburg": "hacksburg/marzipano",
}
# mylovelyhome has no links. These are model-written from its photos, and point nowhere special.
HOME_LINKS = """escalier_entree escalier_entree_766588495494 couloir_1er_nord_2
couloir_1er_nord_2 salle_de_bain_est_2 salle_de_bain_ouest_1 chambre_nord_est chambre_nord_ouest
couloir_1er_sud couloir_1er_nord_2 chambre_sud_est chambre_sud_ouest
chambre_sud_est terrasse_1er_est
chambre_sud_ouest terrasse_1er_ouest
escalier_attique_1 couloir_1er_nord_2 attique_2_1 attique_toilette_1 reduit_attique_1
attique_2_1 attique_3_1 terrasse_attique_ouest
attique_3_1 terrasse_attique_est_301125"""


def home_tour(photos: Path, file: Path) -> Path:
    rows = csv.DictReader((photos / "assets.csv").read_text("utf-8").splitlines())
    scenes: dict[str, Any] = {
        Path(row["file_path"]).stem: {
            "title": row["name_fr"],
            "panorama": str(photos / row["file_path"]),
            "hotSpots": [],
        }
        for row in rows
    }
    for one, *others in map(str.split, HOME_LINKS.splitlines()):
        for start, end in [pair for other in others for pair in ((one, other), (other, one))]:
            links = scenes[start]["hotSpots"]
            links.append({"type": "scene", "sceneId": end, "yaw": 50 * len(links) - 150})
    file.write_text(json.dumps({"scenes": scenes}))
    return file


def perceived(name: str, images: Path, out: Path) -> Building:
    if not (out / name / "buildings").exists():
        tour = TOURS.get(name) or home_tour(images / "mylovelyhome", out / "home.json")
        roomwalk.perceive(images / tour, out / name)
    folder = DataFolder(out / name)
    return folder.building(folder.scans()[0])


def with_names_hidden(building: Building) -> Building:
    """The search reads no caption of a fast building, so these are all the words that it has."""
    hidden = {name: f"p{number:x}x" for number, name in enumerate(building.scenes)}
    links = {
        hidden[start]: {hidden[end]: link for end, link in row.items()}
        for start, row in building.graph.links.items()
    }
    scenes = {
        hidden[name]: replace(scene, title="", labels=(), summary="", link_captions={})
        for name, scene in building.scenes.items()
    }
    return Building(building.name, Graph(links), scenes)


def trials(building: Building, command: str, right: list[str]) -> Iterator[tuple[bool, Any]]:
    """From each start: success, and for an arrival the way over the shortest to a right place."""
    for start in building.scenes:
        shortest = min(building.graph.distances_from(start, right), default=1)
        decision = plan_goal(command, building, building.observe(start, 0))
        if not decision or not right:
            yield bool(decision and decision.end == "not_found"), None
        elif shortest < float("inf"):
            path = [start, *decision.route]
            success = decision.end == "finished" and path[-1] in right
            yield success, (building.graph.length(path), shortest) if success else None


def measure(building: Building, commands: dict[str, Any], misses: bool) -> dict[str, list[Any]]:
    results: dict[str, list[Any]] = defaultdict(list)
    asked = [
        (kind, command, patterns)
        for kind in ("goals", "names")
        for command, patterns in commands.get(kind, {}).items()
    ] + [("absent", command, []) for command in commands["absent"]]
    for hidden, shown in ((False, building), (True, with_names_hidden(building))):
        names = dict(zip(building.scenes, shown.scenes, strict=True))
        for kind, command, patterns in asked:
            if hidden and kind == "names":
                continue
            right = [names[name] for name in names if any(fnmatchcase(name, p) for p in patterns)]
            successes, ways = zip(*trials(shown, command, right), strict=True)
            column = ("declined" if kind == "absent" else "right") + ", hidden" * hidden
            results[column].append(mean(successes))
            results["way" + ", hidden" * hidden] += filter(None, ways)
            if misses and not all(successes):
                print(f"{building.name}, {column}: {command} {mean(successes):.0%}")
    return results


def cell(column: str, values: list[Any]) -> str:
    if column.startswith("way"):
        walked, shortest = map(sum, zip(*values, strict=True))
        return f"{walked / shortest:.2f}"
    low, high = rate_interval([100 * each for each in values], range(len(values)))
    return f"{100 * mean(values):.0f}% of {len(values)} ({low:.0f} to {high:.0f})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("images", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--misses", action="store_true", help="list the commands that fail")
    given = parser.parse_args()
    given.out.mkdir(parents=True, exist_ok=True)
    tours: Any = read_yaml(Path(__file__).with_name("goal_commands.yaml"))
    rows: dict[str, dict[str, list[Any]]] = defaultdict(lambda: defaultdict(list))
    for name, commands in tours.items():
        building = perceived(name, given.images.resolve(), given.out.resolve())
        group = "Tuned on" if commands.get("tuned_on") else "Held out"
        for column, values in measure(building, commands, given.misses).items():
            for row in (name, group, "All"):
                rows[row][column] += values
    table = [
        {"tours": row} | {column: cell(column, values) for column, values in rows[row].items()}
        for row in (*tours, "Tuned on", "Held out", "All")
    ]
    print(tabulate(table, "keys", disable_numparse=True))


if __name__ == "__main__":
    main()
