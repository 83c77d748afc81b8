"""The values in a tour's files, and the checks that the formats share."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar

import lxml.html
from pydantic import AfterValidator, BeforeValidator, ConfigDict, model_validator

from roomwalk.data.formats.fields import AnyKeyCase, key_of
from roomwalk.numbers import to_number
from roomwalk.tours.tour import MOST_FLOORS, tidy_name

_LONGEST_TEXT = 500
_INLINE_TAGS = {"a", "b", "em", "font", "i", "mark", "small", "strong", "sub", "sup", "u"}

UNKNOWN_KEYS = "..."
"""The key under which an object holds the `Unknown` that adds to it or changes it."""


@dataclass(frozen=True, slots=True)
class Unknown:
    """A value that only running a script would give."""

    where: str
    """The file and line."""
    code: str


class ScriptObject(dict[str, Any]):
    """An object that is written in a script."""

    where: str


def containers_in(value: object, seen: set[int] | None = None) -> Iterator[Any]:
    """Each object and array whose id is not yet in `seen`, before those inside it."""
    waiting, seen = [value], set() if seen is None else seen
    while waiting:
        if isinstance(value := waiting.pop(), dict | list) and id(value) not in seen:
            seen.add(id(value))
            yield value
            waiting += reversed(value.values() if isinstance(value, dict) else value)


def members(container: object) -> list[Any]:
    """The items of an array, or the values of an object."""
    if isinstance(container, dict):
        return list(container.values())
    return container if isinstance(container, list) else []


def value_of(given: object, *keys: str) -> Any:
    """The value of the first of `keys`, which are in lower case, that an object has in any case."""
    entries = given.items() if isinstance(given, dict) else ()
    found = {key_of(name): value for name, value in entries if value is not None}
    return next((found[key] for key in keys if key in found), None)


def parse_html(text: str) -> lxml.html.HtmlElement:
    # A browser goes on past the end of the page, where lxml would stop.
    whole = "<html>" + re.sub(r"(?i)</(body|html)>", "", text)
    parser = lxml.html.HTMLParser(encoding="utf-8", no_network=True)
    return lxml.html.document_fromstring(whole.encode(), parser)


def plain_text(markup: object) -> str:
    """One line of what a browser would show. Anything that is no text gives nothing."""
    text = str(markup)[: 20 * _LONGEST_TEXT] if type(markup) in (str, int) else ""
    text = re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]", " ", text)
    if re.search("[<&]", text):
        page = parse_html(f"<body>{text}")
        for element in page.iter():
            if element.tag in ("script", "style"):
                element.text = ""
            elif isinstance(element.tag, str) and element.tag not in _INLINE_TAGS:
                element.text, element.tail = f" {element.text or ''}", f" {element.tail or ''}"
        # Character references may stand for control characters.
        text = re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", page.text_content())
    return tidy_name(text)[:_LONGEST_TEXT]


def joined(*texts: str) -> str:
    """A heading and its text as one."""
    return ": ".join(dict.fromkeys(filter(None, texts)))[:_LONGEST_TEXT]


def floor_number(given: object) -> int | None:
    """Pages also keep a floor's name or its plan under the key `floor`. Those give None."""
    with suppress(ValueError):
        if (floor := to_number(given)).is_integer() and abs(floor) <= MOST_FLOORS:
            return int(floor)
    return None


Name = Annotated[str, AfterValidator(tidy_name)]
Text = Annotated[str, BeforeValidator(plain_text)]
Floor = Annotated[int | None, BeforeValidator(floor_number)]


class Entry(AnyKeyCase):
    """An `Unknown` counts as left out here. `Site.require` refuses those that a tour needs."""

    model_config = ConfigDict(
        allow_inf_nan=False, coerce_numbers_to_str=True, str_strip_whitespace=True, defer_build=True
    )

    synonyms: ClassVar[dict[str, str]] = {}
    """Other keys for a field, in lower case. Its own key wins."""

    @model_validator(mode="before")
    @classmethod
    def _apply_synonyms(cls, given: object) -> object:
        if not isinstance(given, dict):
            return given
        known = {
            str(key): value
            for key, value in given.items()
            if not isinstance(value, Unknown) and value not in (None, "", "~", "null")
        }
        keys = set(map(key_of, known))
        fields = ((cls.synonyms.get(key_of(key)), value) for key, value in known.items())
        return {name: value for name, value in fields if name and key_of(name) not in keys} | known
