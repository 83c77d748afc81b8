"""What makes two tries one run: the episodes already stored would come out the same today.

Options, settings, data, weights and a user's own code must be equal. Our code and the prompts
change with every release, mostly with no effect on a given run. So when they differ, the stored
episodes are replayed against the model's recorded replies, and must ask and walk as they did.
"""

import functools
import json
import logging
import platform
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

from roomwalk.agents.base import Agent
from roomwalk.agents.parts.calls import transcript
from roomwalk.agents.parts.navigator import Navigator
from roomwalk.agents.parts.own_code import is_built_in
from roomwalk.evaluation.local_paths import without_folders
from roomwalk.evaluation.records import EpisodeRecord, Outcome, RunConfig
from roomwalk.evaluation.rollout import RolloutFactory
from roomwalk.evaluation.run_folder import Run
from roomwalk.evaluation.runner import run_episodes
from roomwalk.llm.chat import ChatModel, PromptTooLong, Reply, Request
from roomwalk.llm.settings import ModelSettings
from roomwalk.progress import Progress
from roomwalk.storage import fingerprint
from roomwalk.world.episode import Episode

log = logging.getLogger(__name__)

_PACKAGE = Path(__file__).parents[1]
_VERSIONED_PACKAGES = ("roomwalk", "numpy", "torch", "transformers", "sentence-transformers")
_OPTIONS = {"agent", "model", "seed", "max_steps", "episodes", "map", "text_only"}
_CHECKED_BY_REPLAY = {"code fingerprint": "roomwalk's code", "prompts fingerprint": "the prompts"}
_NEVER_MIXED = {"agent", "episodes", "map", "data fingerprint"}


def run_config(navigator: Navigator, data_fingerprint: str, **fields: Any) -> RunConfig:
    """`fields` say which episodes are run, and how."""
    spec, prepared = navigator.spec, navigator.prepared
    fingerprints = {"data": data_fingerprint, "code": _code(), **prepared.fingerprints}
    fingerprints |= {role: fingerprint(file) for role, file in prepared.weights.items()}
    if spec.model or spec.agent.template_folder:
        fingerprints["prompts"] = navigator.templates.fingerprint
    if navigator.model and navigator.model.revision:
        fingerprints["model"] = fingerprint(navigator.model.revision)
    return RunConfig(
        agent=spec.name,
        model=spec.model_name,
        base_url=spec.server,
        settings=spec.recorded_settings,
        trained_on_r2r=bool(prepared.weights),
        text_only=not prepared.uses_pictures,
        harness_check=spec.is_harness_check,
        fingerprints={**fingerprints, **spec.source},
        versions={"python": platform.python_version()} | _versions(),
        **fields,
    )


@functools.cache
def _code() -> str:
    return fingerprint(*sorted({*_PACKAGE.rglob("*.py"), *_PACKAGE.glob("*/vocabulary.*")}))


@functools.cache
def _versions() -> dict[str, str]:
    """Of those that are installed."""
    found = {}
    for package in _VERSIONED_PACKAGES:
        with suppress(PackageNotFoundError):
            found[package] = version(package)
    return found


@dataclass(frozen=True)
class Match:
    """How a stored run stands to the one that is asked for."""

    changes: list[str] = field(default_factory=list)
    """Why they are two runs. Empty if they are one."""
    can_be_mixed: bool = True
    """They have the same agent and episodes, so `--resume-anyway` makes sense."""
    rescored: dict[str, dict[str, Any]] = field(default_factory=dict)
    """By id, the `end` and `metrics` of equal walks that today's rules judge otherwise."""


class Identity:
    def __init__(
        self, config: RunConfig, rollouts: RolloutFactory, episodes: Sequence[Episode]
    ) -> None:
        self.config, self._rollouts, self._spec = config, rollouts, rollouts.navigator.spec
        self._episodes = {episode.instr_id: episode for episode in episodes}
        self._matches: dict[Path, Match] = {}

    @property
    def key(self) -> str:
        """Names the run's folder, when the user does not."""
        values = self._values(self.config)
        return fingerprint(json.dumps([values, self.config.base_url], sort_keys=True))[:8]

    def has_options_of(self, run: Run) -> bool:
        return self._differences(run.config).keys() <= _CHECKED_BY_REPLAY.keys()

    def match(self, run: Run, anyway: bool = False) -> Match:
        """With `anyway` the user goes on whatever a replay would find, so none is made."""
        differences = self._differences(run.config)
        if not self._spec.can_resume:
            differences["agent fingerprint"] = (
                "the agent's class is in no file, so it may have changed"
            )
        edited = [name for key, name in _CHECKED_BY_REPLAY.items() if differences.pop(key, None)]
        if differences:
            return Match(list(differences.values()), not differences.keys() & _NEVER_MIXED)
        if not edited or not self._depends_on_our_code():
            return Match()
        change = f"{' and '.join(edited)} changed"
        if anyway:
            return Match([change])
        if run.folder not in self._matches:
            self._matches[run.folder] = self._replay(run, change)
        return self._matches[run.folder]

    def _values(self, config: RunConfig) -> dict[str, object]:
        free, asked = self._spec.free_settings, config.settings | config.overridden
        values = {f"setting {key}": value for key, value in asked.items() if key not in free}
        values |= {f"{key} fingerprint": value for key, value in config.fingerprints.items()}
        return config.model_dump(include=_OPTIONS) | values

    def _differences(self, before: RunConfig) -> dict[str, str]:
        old, new = self._values(before), self._values(self.config)
        if before.format_version == 1 and before.model:
            # That format stored the model's default over an agent's own setting of the same name.
            for name in (
                self._spec.agent.settings_type.model_fields.keys() & ModelSettings.model_fields
            ):
                old.pop(f"setting {name}", None)
        if before.local_paths:  # Its whole paths are on another machine.
            new = without_folders(new)
        # A setting that only one side has came with another agent, or with another release.
        return {
            key: _change(key.removeprefix("setting "), old[key], new[key])
            for key in old
            if key in new and old[key] != new[key]
        }

    def _depends_on_our_code(self) -> bool:
        """An agent that is all the user's is not run again: it may pay for services of its own."""
        agent = self._spec.agent
        ours = [base for base in agent.__mro__ if is_built_in(base) and base is not Agent]
        return bool(ours or agent.uses_llm or agent.template_folder)

    def _replay(self, run: Run, change: str) -> Match:
        log.info(f"Since {run.folder} was written, {change}. Checking its episodes, at no cost.")
        rescored = {}
        with Progress("Checking", run.config.episodes) as progress:
            for stored, now, asks_otherwise in self._run_again(run):
                if asks_otherwise or now.end == "error" or now.path != stored.path:
                    how = "get other prompts" if asks_otherwise else "take another path"
                    return Match([f"{change}, and episode {stored.instr_id} would now {how}"])
                if (now.end, now.metrics) != (stored.end, stored.metrics):
                    rescored[stored.instr_id] = now.model_dump(include={"end", "metrics"})
                progress.advance()
        return Match(rescored=rescored)

    def _run_again(self, run: Run) -> Iterator[tuple[Outcome, Outcome, bool]]:
        ended = (record for record in run.episodes() if record.end != "error")
        if not self._spec.model:  # With no replies to keep apart, they can go in batches.
            outcomes = {record.instr_id: record.outcome() for record in ended}
            for now in run_episodes(self._rollouts, [self._episodes[name] for name in outcomes]):
                yield outcomes[now.instr_id], now, False
            return
        for stored in ended:
            model = _RecordedModel(stored)
            now = self._rollouts.with_model(model)(self._episodes[stored.instr_id]).run()
            yield stored, now, model.was_asked_otherwise(now)


def _change(name: str, old: object, new: object) -> str:
    """It may be stored, so it names no folder."""
    old, new = without_folders(old), without_folders(new)
    if old == new:
        return f"{name} is now the {new!r} of another folder"
    return f"{name} was {old!r} and is now {new!r}"


class _RecordedModel(ChatModel):
    """Answers the prompts of one stored episode, and no others."""

    def __init__(self, record: EpisodeRecord) -> None:
        self._replies: dict[str, deque[Reply]] = defaultdict(deque)
        self._was_surprised = False
        self._warnings = _warning_counts(record)
        for step in record.steps:
            # The record does not say why a reply was rejected. Cut short, it is rejected again.
            for call in step.other_calls:
                reply = Reply(call.reply, cut_short=call.rejected, choice_share=call.choice_share)
                self._replies[call.prompt].append(reply)
            if step.prompt:
                odds = {step.labels.get(name, name): share for name, share in step.advice.items()}
                reply = Reply(
                    step.reply,
                    cut_short=step.choice is None,
                    probabilities=odds,
                    choice_share=step.choice_share,
                )
                self._replies[step.prompt].append(reply)

    def was_asked_otherwise(self, replayed: EpisodeRecord) -> bool:
        """A prompt that the record lacks is in order only where it was too long the first time.

        The agent then shortened it and left a warning, and must have done the same again.
        """
        was_shortened = any(self._warnings) and _warning_counts(replayed) == self._warnings
        return (self._was_surprised and not was_shortened) or any(self._replies.values())

    def complete(self, request: Request) -> Reply:
        if replies := self._replies.get(transcript(request.messages)):
            reply = replies.popleft()
            odds = {key: p for key, p in reply.probabilities.items() if key in request.choices}
            return replace(reply, probabilities=odds)
        self._was_surprised = True
        raise PromptTooLong("The record has no such prompt.")


def _warning_counts(record: EpisodeRecord) -> list[int]:
    return [len(step.warnings) for step in record.steps]
