"""Episodes squeezed for the page, in packs that the browser unpacks one at a time.

Prompts repeat their rules, their history and the captions of their building. So a pack holds
episodes of one building and each distinct line once, and a text is a list of line numbers.
"""

import base64
import gzip
from dataclasses import dataclass, field
from typing import Any, TextIO

from pydantic_core import to_json

from roomwalk.evaluation.records import EpisodeRecord

_PACK_CHARACTERS = 1_500_000
_WAITING_CHARACTERS = 8_000_000
_LONG_TEXTS = ("prompt", "reply", "reasoning")


def write_block(page: TextIO, name: str, content: str) -> None:
    """Base64 has no `<`, so no text in `content` can close the element."""
    squeezed = base64.b64encode(gzip.compress(content.encode(), 6, mtime=0)).decode()
    page.write(f'<script type="application/gzip" id="{name}">{squeezed}</script>\n')


def compact_json(value: object) -> str:
    return to_json(value, inf_nan_mode="null").decode()


@dataclass
class _Pack:
    number: int
    lines: dict[str, int] = field(default_factory=dict)
    episodes: list[str] = field(default_factory=list)
    characters: int = 0

    def add(self, record: EpisodeRecord) -> None:
        wanted = {"path", "reference", "heading", "error", "steps"}
        episode = record.model_dump(include=wanted, exclude_defaults=True)
        for step in episode.get("steps", ()):
            for call in (step, *step.get("other_calls", ())):
                self._number_lines(call)
        self.episodes.append(compact_json(episode))
        self.characters += len(self.episodes[-1])

    def _number_lines(self, call: dict[str, Any]) -> None:
        for name in filter(call.__contains__, _LONG_TEXTS):
            lines = call[name].split("\n")
            for line in lines:
                if line not in self.lines:
                    self.lines[line] = len(self.lines)
                    self.characters += len(line)
            call[name] = [self.lines[line] for line in lines]


class Packer:
    """Writes packs as they fill, so that memory stays the same however long the run."""

    def __init__(self, page: TextIO) -> None:
        self._page = page
        self._open: dict[str, _Pack] = {}
        self._begun = 0

    def add(self, record: EpisodeRecord) -> tuple[int, int]:
        """Returns the pack's number, and the episode's place in it."""
        if record.scan not in self._open:
            self._open[record.scan] = _Pack(self._begun)
            self._begun += 1
        pack = self._open[record.scan]
        pack.add(record)
        sizes = {scan: each.characters for scan, each in self._open.items()}
        if pack.characters > _PACK_CHARACTERS or sum(sizes.values()) > _WAITING_CHARACTERS:
            self._write(max(sizes, key=sizes.__getitem__))
        return pack.number, len(pack.episodes) - 1

    def finish(self) -> None:
        for scan in list(self._open):
            self._write(scan)

    def _write(self, scan: str) -> None:
        pack = self._open.pop(scan)
        lines, episodes = compact_json(list(pack.lines)), ",".join(pack.episodes)
        write_block(
            self._page, f"pack-{pack.number}", f'{{"lines":{lines},"episodes":[{episodes}]}}'
        )
