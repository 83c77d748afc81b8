"""Reading a model's reply. An action counts only if it is plainly one of the options."""

import json
import re
from collections.abc import Mapping, Sequence
from functools import cache

from roomwalk.llm.chat import FINISHED as FINISHED
from roomwalk.llm.chat import split_reasoning

_WORDS_FOR_FINISHED = {"finished", "finish", "stop", "stop here", "done"}
_ACTION_LABELS = ("action input", "action", "final action", "final answer", "answer")
_OTHER_LABELS = ("thought", "observation", "progress", "plan")
_NAVGPT_TOOL = "action_maker"  # NavGPT's own prompt asks for this, then for an "Action Input".
_DECORATION = " \t\r\n\"'`*_~<>[](){}.,;:!$\u2018\u2019\u201c\u201d"
_LEAD = re.compile(
    r"^(?:\\boxed|(?:(?:go|move|walk|head) to(?:ward)? +)?(?:(?:option|viewpoint(?: id)?)[\s:]+)?)",
    re.IGNORECASE,
)


def labelled_parts(reply: str, fields: Sequence[str] = ()) -> dict[str, str]:
    """A reply's `Label: text` parts, or its JSON fields, by lower-case label.

    Text before any label is under "". Of a repeated label the last counts.
    """
    return dict(_parts(reply, fields))


def parse_thought(reply: str, fields: Sequence[str] = ()) -> str:
    parts = labelled_parts(reply, fields)
    return " ".join((parts.get("thought") or parts[""]).split())


def parse_fields(reply: str, fields: Sequence[str]) -> dict[str, str]:
    """Those of `fields` that the reply holds, but for the thought."""
    parts = labelled_parts(reply, fields)
    return {
        name: text for name in fields if _key(name) != "thought" and (text := parts.get(_key(name)))
    }


def parse_choice(
    reply: str, options: Mapping[str, str], cut_short: bool = False, fields: Sequence[str] = ()
) -> str | None:
    """The option chosen, or None. `options` maps each accepted name to the option it stands for.

    Every action in the reply must name the same option, with no remark beside it. A reply with no
    labels counts if it is a name and nothing else.
    """
    parts = _parts(reply, fields)
    actions = [text for label, text in parts if _is_action(label, fields)]
    if len(parts) == 1 and not cut_short:
        actions = [parts[0][1]]
    named = {_option(text, options) for text in actions if text.strip(_DECORATION) != _NAVGPT_TOOL}
    return named.pop() if len(named) == 1 else None


def _parts(reply: str, fields: Sequence[str]) -> list[tuple[str, str]]:
    text = split_reasoning(reply)[1]
    if parts := _json_parts(text):
        return parts
    opening, *pieces = _label_pattern(tuple(fields)).split(text)
    parts = [("", opening.strip())]
    for label, value in zip(map(_key, pieces[::2]), pieces[1::2], strict=True):
        if label == "observation" and _is_action(parts[-1][0], fields):
            break  # The model has gone on to imagine the next steps.
        parts.append((label, value.strip()))
    return parts


def _json_parts(text: str) -> list[tuple[str, str]]:
    """Those of a reply that ends in one JSON object, fenced or not. Otherwise none."""
    opening, brace, rest = text.partition("{")
    try:
        content = json.loads(brace + rest.rstrip("` \n"), strict=False)
    except (ValueError, RecursionError):
        return []
    parts = [(_key(key), _as_text(value)) for key, value in content.items() if value is not None]
    if not any(label in (*_ACTION_LABELS, *_OTHER_LABELS) for label, _ in parts):
        return []
    return [("", opening.strip(" `\n").removesuffix("json")), *parts]


def _as_text(value: object) -> str:
    text = value if isinstance(value, str) else json.dumps(value)
    return text.encode(errors="replace").decode()


@cache
def _label_pattern(fields: tuple[str, ...]) -> re.Pattern[str]:
    """A label opens a line or a sentence, and may be set in Markdown."""
    labels = (*map(_key, fields), *_OTHER_LABELS, *_ACTION_LABELS)
    names = "|".join("[ _]".join(map(re.escape, label.split())) for label in labels)
    return re.compile(
        rf"(?:^|(?<=[.!?]\s))[ \t>#*_`-]*(?:\d+[.)][ *]*)?({names})[*_` ]*[:\uff1a](?:\*\*|__)?",
        re.IGNORECASE | re.MULTILINE,
    )


def _key(label: str) -> str:
    return label.lower().replace("_", " ")


def _is_action(label: str, fields: Sequence[str]) -> bool:
    return label in _ACTION_LABELS and label not in map(_key, fields)


def _option(text: str, options: Mapping[str, str]) -> str | None:
    """The one option that `text` names, but for decoration, letter case and word separators."""
    if text in options:
        return options[text]
    if "~~" in text:  # Struck out.
        return None
    bare = text.strip(_DECORATION)
    for name in (_spelling(bare), _spelling(_LEAD.sub("", bare))):
        if matches := {option for known, option in options.items() if _spelling(known) == name}:
            return matches.pop() if name and len(matches) == 1 else None
        if name in _WORDS_FOR_FINISHED:
            return options.get(FINISHED)
    return None


def _spelling(name: str) -> str:
    """One spelling for `hall_east`, "Hall east" and Markdown's "hall\\_east"."""
    return re.sub(r"(?:\\?[\s_-])+", " ", name.strip(_DECORATION)).casefold()
