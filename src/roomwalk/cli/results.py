"""Runs as text for the terminal: each step as it happens, and how they ended."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path

import typer

import roomwalk
from roomwalk.agents.parts.parsing import FINISHED
from roomwalk.cli.output import say
from roomwalk.cli.score import print_scores
from roomwalk.evaluation.estimate import Estimate
from roomwalk.evaluation.marks import labels
from roomwalk.evaluation.records import Step
from roomwalk.evaluation.run_folder import REPORT, Run
from roomwalk.llm.chat import Usage
from roomwalk.llm.settings import dollars
from roomwalk.report.naming import marked, run_title
from roomwalk.world.episode import Episode
from roomwalk.world.geometry import SECTOR_NAMES


@contextmanager
def stopping_cleanly() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        say("Stopped. Episodes that ended are kept, and `run` goes on from them.", err=True)
        raise typer.Exit(1) from None


def print_runs(runs: Sequence[Run]) -> None:
    """Exits with status 1 unless every episode ended properly."""
    for run in runs:
        config, summary = run.config, run.metrics
        if summary.episodes and len(runs) == 1:
            title = marked(run_title(config), labels(config.marks))
            source = config.split or Path(config.episodes_file or "").name
            say(f"\n{title}, {source}: {summary.episodes} scored", bold=True)
            print_scores(summary)
        ends = ", ".join(f"{count} {end}" for end, count in summary.ends.items() if count)
        say(f"\nEnded: {ends}")
        _print_cost_and_folder(run)
    if len(runs) > 1 and all(run.metrics.episodes for run in runs):
        say(f"\n{roomwalk.compare(runs).render('text')}")
    if not all(run.metrics.is_complete for run in runs):
        say(
            "The run is incomplete: errors are not scored. The same command retries them.", err=True
        )
        raise typer.Exit(1)


def print_answer(run: Run) -> None:
    """How `go` ends. The answers for earlier stops were printed on the way."""
    (episode,) = run.episodes()
    say(episode.answer, bold=True)
    if episode.poses:
        say("\nPoses (x and y in metres, yaw in radians):")
        for pose in episode.poses:
            say("".join(f"{value:9.3f}" for value in pose))
    say()
    _print_cost_and_folder(run)
    if episode.end == "error":
        raise typer.Exit(1)


def _print_cost_and_folder(run: Run) -> None:
    summary = run.metrics
    if summary.paid_usage.calls:
        say(f"Model: {_describe(summary.paid_usage)}; cost {dollars(summary.cost)}")
    if summary.cached_usage.calls:
        say(f"From the reply cache: {_describe(summary.cached_usage)}")
    say(f"Saved in {run.folder}. To see each step, open {run.folder / REPORT}")


def print_estimate(estimate: Estimate) -> None:
    if estimate.prompt:
        say("The first prompt, as the model would get it:", bold=True)
        say(f"{estimate.prompt}\n")
    say(f"Estimate for {estimate.episodes:,} episodes. Nothing was sent or written.", bold=True)
    for case, usage, cost in (
        ("each walks as far as its route", estimate.direct, estimate.direct_cost),
        ("none ever stops", estimate.longest, estimate.longest_cost),
    ):
        say(f"If {case}: {_describe(usage)}; cost {dollars(cost)}")
    if estimate.longest_cost is None:
        say("For a cost, add --set price_in=N --set price_out=N (dollars for a million tokens).")


def _describe(usage: Usage) -> str:
    prefix = f" ({usage.prefix_tokens:,} in a reused prefix)" if usage.prefix_tokens else ""
    uncounted = f" ({usage.uncounted_calls:,} reported no tokens)" if usage.uncounted_calls else ""
    return (
        f"{usage.calls:,} calls{uncounted}, {usage.prompt_tokens:,} prompt tokens{prefix}, "
        f"{usage.completion_tokens:,} written"
    )


def print_moves(episode: Episode, step: Step) -> None:
    """A step of `go` in a line or two. The last answer is left to `print_answer`."""
    if step.thought and step.reply:
        say(step.thought, dim=True)
    if step.route:
        places = [step.viewpoint, *step.route]
        # A robot's map has many waypoints with no name. Only the two ends need one.
        named = [place for place in places[1:-1] if place in step.titles or not step.titles]
        first, last = (step.titles.get(place) for place in (places[0], places[-1]))
        if not step.titles:
            first, last = places[0], places[-1]
        titles = [title for title, _ in groupby([first or "Here", *map(step.title, named)])]
        say(" > ".join([*titles, last or "an unnamed place"]))
    if step.answer and step.choice != FINISHED:
        say(step.answer, bold=True)


class Narrator:
    """Prints all of each step."""

    def __init__(self) -> None:
        self._steps_taken: dict[str, int] = {}
        self._lock = threading.Lock()

    def __call__(self, episode: Episode, step: Step) -> None:
        with self._lock:
            number = self._steps_taken.get(episode.instr_id, 0) + 1
            self._steps_taken[episode.instr_id] = number
            if number == 1:
                say(f'\n{episode.instr_id}: "{episode.instruction}"', bold=True)
            say(f"\nStep {number}, at {step.title(step.viewpoint)}", bold=True)
            for label, text in _lines(step):
                if text:
                    say(f"  {label:<9}{text}")


def _lines(step: Step) -> list[tuple[str, str]]:
    heeded = step.attended_words.get(step.choice or "", [])
    is_about_the_end = step.route and (step.answer or step.choice == FINISHED)
    lines = [
        ("Room", "" if is_about_the_end else step.room),
        ("Options", _options(step)),
        ("Thought", step.thought),
        ("Words", ", ".join(heeded) + " (what it attended to for this choice)" * bool(heeded)),
    ]
    for index, question in enumerate(step.questions):
        lines.append(("Question", question))
        lines += [
            ("", f"{step.title(option)}: {answers[index]}")
            for option, answers in step.answers.items()
        ]
    answer = step.answer if step.choice != FINISHED else ""
    return [*lines, ("Action", _action(step)), ("Answer", answer)]


def _options(step: Step) -> str:
    details = {
        option.id: [
            "pruned" if option.sector in step.pruned_sectors else SECTOR_NAMES[option.sector]
        ]
        for option in step.options
    }
    for option, probability in step.probabilities.items():
        if option in details or option == FINISHED or probability >= 0.005:
            details.setdefault(option, []).append(f"{probability:.0%}")
    return ", ".join(
        f"{step.title(option)} ({', '.join(notes)})" for option, notes in details.items()
    )


def _action(step: Step) -> str:
    if step.choice is None:
        return "none"
    parts = [f"go to {', then '.join(map(step.title, step.route))}"] if step.route else []
    parts += [FINISHED] if step.choice == FINISHED else []
    return ", then ".join(parts) + (f"  [{step.decided_by}]" if step.decided_by else "")
