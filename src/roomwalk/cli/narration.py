"""Each step of a walk, printed as it happens."""

import threading

from roomwalk.agents.parsing import FINISHED
from roomwalk.cli.output import say
from roomwalk.evaluation.records import Step
from roomwalk.world.episode import Episode
from roomwalk.world.geometry import SECTOR_NAMES


class Narrator:
    def __init__(self) -> None:
        self._steps_taken: dict[str, int] = {}
        self._lock = threading.Lock()

    def __call__(self, episode: Episode, step: Step) -> None:
        with self._lock:
            number = self._steps_taken.get(episode.instr_id, 0) + 1
            self._steps_taken[episode.instr_id] = number
            if number == 1:
                say(f'\n{episode.instr_id}: "{episode.instruction}"', bold=True)
            say(f"\nStep {number}, at {step.viewpoint}", bold=True)
            for label, text in _lines(step):
                if text:
                    say(f"  {label:<9}{text}")


def _lines(step: Step) -> list[tuple[str, str]]:
    lines = [("Options", _options(step)), ("Thought", step.thought)]
    for index, question in enumerate(step.questions):
        lines.append(("Question", question))
        lines += [("", f"{option}: {answers[index]}") for option, answers in step.answers.items()]
    return [*lines, ("Action", _action(step))]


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
    return ", ".join(f"{option} ({', '.join(each)})" for option, each in details.items())


def _action(step: Step) -> str:
    if step.choice is None:
        return "none"
    parts = [f"go to {', then '.join(step.route)}"] if step.route else []
    parts += [FINISHED] if step.choice == FINISHED else []
    return ", then ".join(parts) + (f"  [{step.decided_by}]" if step.decided_by else "")
