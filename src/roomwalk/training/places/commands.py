"""Commands for the reader to learn from: whole ones from commands.txt, and more from patterns.txt.

A line under `[KIND]` is a command of that kind. In it, `<w red sofa>` tags words, by the letters of
`_TAGS`. A `|` before a stop's first tag opens a new stop, and a `^` one to be visited first.
"""

import random
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from roomwalk.places.command import Kind
from roomwalk.places.reader import BOUNDARIES, KINDS, TAGS, tidied, word_spans
from roomwalk.places.vocabulary import vocabulary
from roomwalk.training.places.buildings import asked_phrases

UNTAGGED = -100
"""For a word whose tag nobody has given. The loss passes over it."""

_FOLDER = Path(__file__).parent
_TAGS = dict(zip("wcnxfobs", TAGS[1:], strict=True))
_BOUNDARIES = dict(zip("|^", BOUNDARIES[1:], strict=True))
_MARK = re.compile(r"<([wcnxfobs]) ([^<>]+)>|([|^])")
_CHOICE = re.compile(r"\{([^{}]*)\}")
_SHARES: dict[Kind, float] = {
    "stops": 0.73,
    "none": 0.12,
    "route": 0.07,
    "move": 0.04,
    "stay": 0.04,
}
_WITH_A_TYPO = 0.12


@dataclass(frozen=True)
class Example:
    text: str
    kind: int
    tags: Sequence[int]
    boundaries: Sequence[int]


def written_commands() -> list[tuple[Kind, str]]:
    sections = _sections(_FOLDER / "commands.txt")
    return [(kind, line) for kind in KINDS for line in sections[kind]]


def varied(commands: Sequence[tuple[Kind, str]], rng: random.Random) -> Iterator[tuple[Kind, str]]:
    """Each command that names places, with those of other commands in their stead."""
    phrases = defaultdict(list)
    for _, line in commands:
        for letter, phrase, _ in _MARK.findall(line):
            phrases[letter].append(phrase)

    def swapped(mark: re.Match[str]) -> str:
        if mark[1] not in ("w", "c", "n", "x") or rng.random() < 0.3:
            return mark[0]
        return f"<{mark[1]} {rng.choice(phrases[rng.choice([mark[1], 'x'])])}>"

    for kind, line in commands:
        yield kind, _with_typo(_MARK.sub(swapped, line), rng)


def patterned_commands(count: int, rng: random.Random) -> Iterator[tuple[Kind, str]]:
    rules, entries = _sections(_FOLDER / "patterns.txt"), vocabulary().entries.values()
    rules["room"] = [name for entry in entries if entry.is_room for name in entry.english]
    rules["thing"] = [name for entry in entries if not entry.is_room for name in entry.english]
    rules["foreign"] = [name for entry in entries for name in entry.other]
    rules["use"] = [use for entry in entries for use in entry.uses if " " in use and use.isascii()]
    rules["asked"] = asked_phrases()

    names = re.compile(rf"\$({'|'.join(sorted(rules, key=len, reverse=True))})")

    def expanded(rule: str) -> str:
        line = rng.choice(rules[rule])
        while choice := _CHOICE.search(line):
            line = line[: choice.start()] + rng.choice(choice[1].split("/")) + line[choice.end() :]
        return names.sub(lambda name: expanded(name[1]), line)

    for kind in rng.choices(list(_SHARES), list(_SHARES.values()), k=count):
        yield kind, _with_typo(re.sub(r" +([,.?!])", r"\1", expanded(kind)), rng)


def example_of(kind: Kind, line: str) -> Example:
    text, boundary, end = "", "", 0
    tagged: list[tuple[int, int, str, str]] = []
    line = tidied(line)
    for mark in _MARK.finditer(line):
        text, end = text + line[end : mark.start()], mark.end()
        if mark[3]:
            boundary = _BOUNDARIES[mark[3]]
            continue
        tagged.append((len(text), len(text) + len(mark[2]), _TAGS[mark[1]], boundary))
        text, boundary = text + mark[2], ""
    text += line[end:]
    tags, boundaries = [], []
    for start, stop in word_spans(text):
        inside = (span for span in tagged if span[0] < stop and start < span[1])
        first, _, tag, boundary = next(inside, (0, 0, "", ""))
        tags.append(TAGS.index(tag) if kind in ("stops", "route") else UNTAGGED)
        boundaries.append(BOUNDARIES.index(boundary * (start <= first)) if tag else UNTAGGED)
    return Example(text, KINDS.index(kind), tags, boundaries)


def route_example(instruction: str) -> Example:
    """A benchmark's instruction, in which no word is tagged."""
    text = tidied(instruction)
    untagged = [UNTAGGED] * len(word_spans(text))
    return Example(text, KINDS.index("route"), untagged, untagged)


def _with_typo(line: str, rng: random.Random) -> str:
    words = list(re.finditer(r"[a-z]{5,}", line))
    if not words or rng.random() > _WITH_A_TYPO:
        return line
    word = rng.choice(words)
    at = rng.randrange(word.start() + 1, word.end() - 1)
    typed = rng.choice([line[at + 1], line[at + 1] + line[at], 2 * line[at] + line[at + 1]])
    return line[:at] + typed + line[at + 2 :]


def _sections(path: Path) -> dict[str, list[str]]:
    sections: dict[str, list[str]] = {}
    lines: list[str] = []
    for line in path.read_text(encoding="utf-8").splitlines():
        if heading := re.fullmatch(r"\[(\w+)\]", line):
            lines = sections.setdefault(heading[1], [])
        elif line.strip() and not line.startswith("#"):
            lines.append(line)
    return sections
