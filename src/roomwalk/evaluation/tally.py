"""Running totals for the progress bar, and the warnings worth interrupting it for."""

import re
from collections.abc import Iterable

from roomwalk.evaluation.records import EpisodeRecord, Outcome
from roomwalk.llm.chat import Usage


class Tally:
    def __init__(self, earlier: Iterable[Outcome]) -> None:
        self._scored = self._successes = self._errors = 0
        self._usage = Usage()
        self._warned: set[str] = set()
        for outcome in earlier:
            self._count(outcome)

    def add(self, record: EpisodeRecord) -> list[str]:
        """Returns the record's error and warnings, unless their like has been returned before."""
        self._count(record)
        messages = [warning for step in record.steps for warning in step.warnings]
        fresh = []
        for message in filter(None, [*messages, record.error]):
            if (kind := re.sub(r"\w*\d\w*", "", message)) not in self._warned:
                self._warned.add(kind)
                fresh.append(f"Episode {record.instr_id}: {message}")
        return fresh

    def __str__(self) -> str:
        tokens = self._usage.prompt_tokens + self._usage.completion_tokens
        parts = [
            f"SR {100 * self._successes / self._scored:.1f}" if self._scored else "",
            f"{tokens:,} tokens" if tokens else "",
            f"{self._errors} errors" if self._errors else "",
        ]
        return ", ".join(filter(None, parts))

    def _count(self, outcome: Outcome) -> None:
        self._usage += outcome.usage
        self._errors += outcome.end == "error"
        if outcome.metrics:
            self._scored += 1
            self._successes += outcome.metrics.sr > 0
