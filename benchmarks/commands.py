"""Does a visitor's command end rightly in a real tour, and how often is an arrival false?

    python -m benchmarks.commands IMAGES OUT [--diagnose | --held-out] [--misses] [--weights FILE]

IMAGES holds visit360/, hacksburg/, mylovelyhome/ and school/. The tours are perceived into OUT,
once. By default it scores the development commands, in three tours that the ranker was fitted on.
The other two sets are in four tours that nothing was fitted on. The misses of --diagnose were read
during development. Those of --held-out must not be.
"""

import argparse
import csv
import json
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import roomwalk
from roomwalk.data.folder import DataFolder
from roomwalk.data.formats.files import read_yaml
from roomwalk.evaluation.statistics import rate_interval
from roomwalk.world.episode import Episode

TOURS = {
    "domus": "visit360/visit/visit_domus.json",
    "fablab": "visit360/visit/visit_Fablab.json",
    "casemate": "visit360/visit/visit_casemate.json",
    "polytech": "visit360/visit/visit_polytech.json",
    "hacksburg": "hacksburg/marzipano",
    "school": "school/school.json",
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
    scenes = {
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


def perceived(name: str, images: Path, out: Path):
    if not (out / name / "buildings").exists():
        tour = TOURS.get(name) or home_tour(images / "mylovelyhome", out / "home.json")
        roomwalk.perceive(images / tour, out / name)
    folder = DataFolder(out / name)
    return folder.building(folder.scans()[0])


@dataclass
class Result:
    case: dict
    path: list
    end: str
    confidence: float | None
    answer: str

    @property
    def is_right(self):
        if self.end != "finished":
            return self.end in self.case.get("refuse", ())
        rest = iter(self.path)
        passed = all(any(place in stop for place in rest) for stop in self.case.get("via", ()))
        return passed and self.path[-1] in self.case.get("ends", ())

    @property
    def is_false_arrival(self):
        return self.end == "finished" and not self.is_right


def walk(navigator, building, case):
    """As the live page does it: on a known map, and knowing the visitor's last walk."""
    episode = Episode("go_0", building.name, case["say"], 0.0, (case["start"],))
    earlier = (tuple(case["before"]),) if "before" in case else ()
    agent, _ = navigator.start_episode(
        episode, 15, 0, building, reads_command=True, earlier_walks=earlier
    )
    path = [case["start"]]
    for _ in range(15):
        decision = agent.decide(building.observe(path[-1], 0))
        path += decision.route
        if decision.stop:
            notes = decision.notes
            return Result(case, path, decision.end, notes.confidence, notes.answer)
    return Result(case, path, "max_steps", None, "")


def share(results, test):
    """With its 95% interval."""
    hits = [100 * test(result) for result in results]
    low, high = rate_interval(hits, range(len(hits)))
    return f"{sum(hits) / len(hits):.1f}% ({low:.0f} to {high:.0f})"


def print_table(results):
    by_kind = defaultdict(list)
    for result in results:
        by_kind[result.case["kind"]].append(result)
    print("| Kind | Commands | Ended rightly | False arrivals |\n|---|--:|--:|--:|")
    for kind, some in by_kind.items():
        right, false = (
            sum(getattr(r, key) for r in some) for key in ("is_right", "is_false_arrival")
        )
        print(f"| {kind} | {len(some)} | {right} | {false} |")
    right, false = (
        share(results, lambda r: r.is_right),
        share(results, lambda r: r.is_false_arrival),
    )
    print(f"| All | {len(results)} | {right} | {false} |")
    for low, high in ((0.9, 2), (0.75, 0.9), (0, 0.75)):
        if some := [r for r in results if r.confidence and low <= r.confidence < high]:
            right = sum(result.is_right for result in some)
            print(f"Said {low:.0%} to {min(high, 1):.0%} sure: {right} of {len(some)} right")


def hidden_names(navigator, building, cases):
    """Rooms, things and absent places again, with only the pictures to go by."""
    from roomwalk.training.places.buildings import with_names_hidden

    hidden = with_names_hidden(building)
    ids = dict(zip(building.scenes, hidden.scenes, strict=True))
    for case in cases:
        if case["kind"] in ("room", "thing", "absent"):
            ends = [ids[place] for place in case.get("ends", ())]
            yield walk(navigator, hidden, case | {"start": ids[case["start"]], "ends": ends})


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("images", type=Path)
    parser.add_argument("out", type=Path)
    sets = parser.add_mutually_exclusive_group()
    sets.add_argument("--diagnose", dest="set", action="store_const", const="diagnose")
    sets.add_argument("--held-out", dest="set", action="store_const", const="held_out")
    parser.add_argument("--misses", action="store_true", help="list the commands that fail")
    parser.add_argument("--weights", help="a file from roomwalk train places")
    given = parser.parse_args()
    given.out.mkdir(parents=True, exist_ok=True)
    file = Path(__file__).with_name(f"commands_{given.set or 'develop'}.yaml")
    navigator = roomwalk.load_agent("scout", settings={"command_weights": given.weights})
    results, hidden = [], []
    for name, cases in read_yaml(file, as_text=True).items():
        building = perceived(name, given.images.resolve(), given.out.resolve())
        results += [walk(navigator, building, case) for case in cases]
        hidden += hidden_names(navigator, building, cases)
    for result in results:
        if given.misses and not result.is_right:
            print(f"{result.case['say']!r} from {result.path[0]}: {result.end}. {result.answer}")
    print_table(results)
    print("\nWith every name hidden:")
    print_table(hidden)


if __name__ == "__main__":
    main()
