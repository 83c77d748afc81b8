"""SR of `guided` against the share of steps at which it asks, for simulated models and a real one.

python -m benchmarks.asking_curve --model hf/NAME --plot asking.png
"""

import argparse
from pathlib import Path

from matplotlib.figure import Figure

import roomwalk
from benchmarks.oracle import Oracle, Simulated
from roomwalk.training.llm_weight import fit_trust

THRESHOLDS = (0.34, 0.5, 0.65, 1.0)


def point(folder, **arguments):
    run = roomwalk.run(out=folder, **arguments)
    asked = [bool(step.advice) for episode in run.episodes() for step in episode.steps]
    share, (low, high) = 100 * sum(asked) / len(asked), run.metrics.intervals["sr"]
    scores = [
        f"{key} {getattr(run.metrics, key):.1f} ({least:.1f} to {most:.1f})"
        for key in ("sr", "spl")
        for least, most in [run.metrics.intervals[key]]
    ]
    print(f"{folder.name}: asked {share:.0f}%", *scores, sep=", ", flush=True)
    return share, run.metrics.sr, low, high


def simulated_curves(folder, sample):
    start = point(folder / "scout", agent="scout", sample=sample)
    with Oracle().watching() as oracle:
        for percent in (100, 75, 50):
            model = Simulated(oracle, percent / 100)
            listening = roomwalk.run(
                split="val_seen",
                sample=300,
                model=model,
                settings={"llm_weight": 0},
                out=folder / f"fit-{percent}",
            )
            trust = fit_trust(listening.episodes())
            print(f"right {percent}% of the time: {trust}")
            yield (
                f"right {percent}% of the time",
                [
                    start,
                    *(
                        point(
                            folder / f"right-{percent}-ask-{each}",
                            model=model,
                            sample=sample,
                            settings={"ask_below": each, "llm_weight": trust.weight},
                        )
                        for each in THRESHOLDS
                    ),
                ],
            )


def real_curve(folder, model, sample, thresholds):
    points = [point(folder / "real-scout", agent="scout", sample=sample)]
    for each in thresholds:
        settings = {"ask_below": each, "max_tokens": 36}
        points.append(
            point(
                folder / f"real-ask-{each}",
                model=model,
                sample=sample,
                settings=settings,
                concurrency=8,
            )
        )
    return points


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", help="a real model; without it only the simulations run")
    parser.add_argument("--sample", type=int, default=400, help="episodes for the simulations")
    parser.add_argument("--real-sample", type=int, default=150)
    parser.add_argument("--real-thresholds", type=float, nargs="+", default=[0.34, 0.65])
    parser.add_argument("--runs", type=Path, default=Path("runs/asking"), help="kept, to resume")
    parser.add_argument("--plot", type=Path, default=Path("asking.png"))
    flags = parser.parse_args()

    figure = Figure(figsize=(9, 3.6), layout="constrained")
    left, right = figure.subplots(1, 2, sharex=True, sharey=True)
    for (label, points), marker in zip(
        simulated_curves(flags.runs, flags.sample), "os^", strict=True
    ):
        left.plot(*list(zip(*points, strict=True))[:2], marker=marker, linestyle="--", label=label)
    left.set_title(
        f"Simulations: scripted models, fitted weight\n{flags.sample} val_unseen episodes",
        fontsize=10,
    )
    left.set_ylabel("SR (%)")
    left.legend(frameon=False, loc="lower right")
    if flags.model:
        points = real_curve(flags.runs, flags.model, flags.real_sample, flags.real_thresholds)
        shares, rates, lows, highs = zip(*points, strict=True)
        right.plot(shares, rates, marker="o", color="black")
        right.fill_between(shares, lows, highs, color="black", alpha=0.1, linewidth=0)
        name = flags.model.rpartition("/")[2]
        right.set_title(
            f"Real: {name}, default weight\n{flags.real_sample} val_unseen episodes, 95% interval",
            fontsize=10,
        )
    for panel in (left, right):
        panel.set_xlabel("Steps at which the model is asked (%)")
        panel.spines[["top", "right"]].set_visible(False)
        panel.grid(alpha=0.3)
    figure.savefig(flags.plot, dpi=100)


if __name__ == "__main__":
    main()
