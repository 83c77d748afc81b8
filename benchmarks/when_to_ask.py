"""Where the scout is really wrong, to choose `guided`'s `ask_below` and `shortlist`.

python -m benchmarks.when_to_ask --data R2R [--weights FILE] [--building NAME ...] [--map known]

It needs no model. Use val_seen, or train buildings that the weights were not trained on.
"""

import argparse
import tempfile

import roomwalk
from benchmarks.oracle import right_option
from roomwalk.agents.parts.parsing import FINISHED
from roomwalk.data.folder import DataFolder

THRESHOLDS = (0.3, 0.34, 0.38, 0.42, 0.5, 0.6, 0.7, 0.8)


def judged_steps(record):
    """Each step's probabilities, the right option, and whether the route was lost for good."""
    stood_at = [step.viewpoint for step in record.steps]
    furthest = next(each for each in reversed(record.reference) if each in stood_at)
    for index, step in enumerate(record.steps):
        is_fatal = not record.metrics.sr and index == stood_at.index(furthest)
        yield step.probabilities, right_option(stood_at[: index + 1], record.reference), is_fatal


def by_step(records):
    steps = [each for record in records for each in judged_steps(record)]
    mistakes = [(probabilities, right) for probabilities, right, is_fatal in steps if is_fatal]
    print(f"{len(records)} episodes, {len(steps)} steps, {len(mistakes)} fatal mistakes")
    print("ask_below  calls an episode  mistakes asked about  of those, right option in shortlist")
    print(" " * 49 + "".join(f"{size:>6}" for size in range(2, 8)))
    for threshold in THRESHOLDS:
        calls = sum(max(probabilities.values()) < threshold for probabilities, _, _ in steps) / len(
            records
        )
        asked = [each for each in mistakes if max(each[0].values()) < threshold]
        ranks = [rank(probabilities, right) for probabilities, right in asked] or [0]
        recall = "".join(
            f"{sum(r < size for r in ranks) / len(ranks):>6.0%}" for size in range(2, 8)
        )
        print(f"{threshold:<9}{calls:>18.2f}{len(asked) / len(mistakes):>22.0%}{recall}")


def rank(probabilities, right):
    """Among the options but for stopping here, which is always offered."""
    ranked = sorted(probabilities.keys() - {FINISHED}, key=lambda each: -probabilities[each])
    return 0 if right == FINISHED else ranked.index(right) if right in ranked else len(ranked) + 99


def by_route(records, data):
    def is_offered(record):
        graph, step = data.graph(record.scan), record.steps[0]
        ends = [
            step.viewpoint,
            *(name.split(" at ")[-1] for name in step.probabilities if name != FINISHED),
        ]
        return any(graph.distance(end, record.reference[-1]) < 3 for end in ends)

    failures = [each for each in records if not each.metrics.sr]
    print(f"{len(records)} episodes, {len(failures)} failures")
    print("ask_below  episodes asked  failures asked about  of those, a right route offered")
    for threshold in THRESHOLDS:
        unsure = [each for each in records if (each.steps[0].confidence or 0) < threshold]
        asked = [each for each in unsure if not each.metrics.sr]
        print(
            f"{threshold:<9}{len(unsure) / len(records):>16.0%}{len(asked) / len(failures):>22.0%}"
            f"{sum(map(is_offered, asked)) / max(1, len(asked)):>33.0%}"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", required=True)
    parser.add_argument("--split", default="val_seen", choices=["val_seen", "train"])
    parser.add_argument("--building", nargs="+", dest="buildings")
    parser.add_argument("--sample", type=int)
    parser.add_argument("--map", default="unknown", choices=["unknown", "known"])
    parser.add_argument("--weights")
    flags = vars(parser.parse_args())
    settings = {"weights": weights} if (weights := flags.pop("weights")) else {}
    with tempfile.TemporaryDirectory() as out:
        records = list(roomwalk.run(**flags, agent="scout", settings=settings, out=out).episodes())
    if flags["map"] == "known":
        by_route(records, DataFolder(flags["data"]))
    else:
        by_step(records)


if __name__ == "__main__":
    main()
