"""Reading a model's choice from its reply. Forgiving about form, but it never guesses."""

import json
import re
from collections.abc import Mapping, Sequence
from functools import cache

from roomwalk.llm.chat import split_reasoning

FINISHED = "finished"

_WORDS_FOR_FINISHED = {"finished", "finish", "stop", "stop here", "done"}
_ACTION_LABELS = ("action", "action input", "final answer", "final action", "next action", "answer")
_JSON_ACTION_KEYS = (*_ACTION_LABELS, "choice", "viewpoint", "viewpoint id", "id")
_TOOL_NAMES = {"action_maker", "move", "navigate"}
_DECORATION = " \t\r\n\"'`*_~<>[](){}.,;:!\u2018\u2019\u201c\u201d"

_LONG_ID = re.compile(r"\b[0-9a-f]{24,}\b", re.IGNORECASE)
_DECIDES = re.compile(
    r"\b(?:choose|select|pick|choice|(?:answer|action|move|step) is)\b"
    r"|(?:^\W*|\b(?:will|'ll|should|must|let'?s) )(?:\w+ )?(?:go|move|head|walk|proceed|take)\b",
    re.IGNORECASE,
)
_LEAD = re.compile(
    r"^(?:(?:go|move|walk|head) to(?:ward)? +)?(?:(?:option|viewpoint(?: id)?)[\s:]+)?",
    re.IGNORECASE,
)
_HEDGES = re.compile(
    r"\b(not|no|never|avoid|cannot|or|if|unless|maybe|might|could|from|past|instead|but|except)\b"
    r"|\b(?:next|close) to\b"
    r"|n['\u2019]t\b|\?",
    re.IGNORECASE,
)
_BETWEEN_WORDS = r"(?:\\?[\s_-])+"
_NAME = "\0"
# A name such as `kitchen` is also a word: "leave the kitchen" and "kitchen counter" choose nothing.
_GOES_TO_NAME = re.compile(
    r"(?:^|:|\b(?:(?:in|on)?to|towards?|choose|select|pick|take|enter|go|move|is|be|with|for"
    rf"|option|viewpoint|id)\b)\W*(?:the\W+)?{_NAME}"
    r"(?! +(?!(?:and|as|because|since|so|which|where|to|for|is|now|next|first|here|there)\b)\w)",
    re.IGNORECASE,
)
# "Wait" and "no" are everyday words in a route, so they count only as a clause by themselves.
_TAKES_BACK = (
    r"(?:(?:oh|ah|uh|um|er|hm+|but|well)\W+)*(?:"
    r"(?:no(?:pe)?|wait|hold on|hang on|sorry|oops|false|wrong|cancel|almost|nearly|later)"
    r"(?:\s+(?:no|wait|actually|a (?:second|moment|minute)))*"
    r"\s*(?:$|[,.;:!?)\n\u2026\u2013\u2014-])"
    r"|(?:actually|correction|on (?:second thoughts?|reflection)"
    r"|(?:scratch|strike|ignore|forget|make) that"
    r"|never ?mind|i meant?|or rather|i take (?:that|it) back|i(?:'ve| have)? changed? my mind"
    r"|let me (?:reconsider|rethink|correct)|not (?:yet|quite|really|now|so fast)|just kidding"
    r"|(?:that|this)(?:'s| is| was) (?:wrong|incorrect|not right|a mistake))\b)"
)
_OPENS_TAKING_BACK = re.compile(rf"\W*{_TAKES_BACK}", re.IGNORECASE)
_CLAUSE_TAKING_BACK = re.compile(
    rf"(?:[,.;:!?(\[\n\u2026\u2013\u2014]|\s-+|\bbut)\W*{_TAKES_BACK}|\bno,? wait\b|~~",
    re.IGNORECASE,
)
_NOT_YET = re.compile(
    r"\b(?:not|n['\u2019]t)\b.{0,20}\b(?:yet|arrived|reached|finished|done)\b"
    r"|[,(:-]\s*(?:but\b|(?:only )?(?:if|once|when|unless|after (?:one|a|the next))\b)",
    re.IGNORECASE,
)
_LATER = re.compile(
    r"\b(?:if|then|else|otherwise|after\w*|once|later|next|following|future|backup|fallback)\b"
    r"[^.!?\n]{0,80}\Z",
    re.IGNORECASE,
)
_PREFERS = re.compile(
    r"\b(?:instead|better|prefer|rather|change|switch|correct)|[-=]>|\u2192", re.I
)


@cache
def _label_pattern(fields: tuple[str, ...]) -> re.Pattern[str]:
    asked = "".join(f"{'[ _]'.join(map(re.escape, _key(each).split()))}|" for each in fields)
    return re.compile(
        r"(?:^|(?<=[.!?]\s)|(?<!previous )(?<!last )(?<!prior )(?<!earlier )(?=(?-i:Action)))"
        r"[ \t>#*_`-]*(?:\d+[.)][ *]*)?"
        rf"({asked}thought|observation|progress|plan|arrived|action[ _]input|final answer"
        r"|(?:final |next )?action|answer)[*_` ]*[:\uff1a](?:\*\*|__)?",
        re.IGNORECASE | re.MULTILINE,
    )


def _key(label: str) -> str:
    return label.lower().replace("_", " ")


def labelled_parts(reply: str, fields: Sequence[str] = ()) -> dict[str, str]:
    """A reply's `Label: text` parts, or its JSON fields, by lower-case label in order of writing.

    Text before any label is under "". Of a repeated label the last counts.
    """
    text = split_reasoning(reply)[1]
    pattern = _label_pattern(tuple(fields))
    if (written := _json_fields(text, pattern)) is not None:
        return {"": text.partition("{")[0].strip(" `\n").removesuffix("json")} | written
    pieces = pattern.split(text)
    parts = {"": pieces[0].strip()}
    labels = [_key(each) for each in pieces[1::2]]
    actions = {*_ACTION_LABELS} - {*map(_key, fields)}
    for index, (label, value) in enumerate(zip(labels, pieces[2::2], strict=True)):
        if stated := [each for each in parts if each in actions]:
            if _OPENS_TAKING_BACK.match(value) and label not in map(_key, {*fields} - {"Thought"}):
                parts[stated[-1]] += f"\n{value}"
            elif label == "observation" or (label == "thought" and "action" in labels[index:]):
                break  # The model has gone on to imagine the next steps.
            elif label in actions and (label == "next action" or _LATER.search(pieces[2 * index])):
                continue  # It is for a later step, or in case this one fails.
        parts.pop(label, None)
        parts[label] = value.strip()
    return parts


def parse_thought(reply: str, fields: Sequence[str] = ()) -> str:
    parts = labelled_parts(reply, fields)
    return " ".join((parts.get("thought") or parts[""]).split())


def parse_fields(reply: str, fields: Sequence[str]) -> dict[str, str]:
    """Those of `fields` that the reply holds, but for the thought."""
    parts = labelled_parts(reply, fields)
    return {
        each: text for each in fields if _key(each) != "thought" and (text := parts.get(_key(each)))
    }


def parse_choice(
    reply: str, options: Mapping[str, str], cut_short: bool = False, fields: Sequence[str] = ()
) -> str | None:
    """The option chosen, or None. `options` maps each accepted name to the option it stands for."""
    parts = labelled_parts(reply, fields)
    actions = {*_JSON_ACTION_KEYS} - {*map(_key, fields)}
    stated = [
        value
        for label, value in parts.items()
        if label in actions and value.strip(_DECORATION).lower() not in _TOOL_NAMES
    ]
    # A later field may be only a remark, as in "Action: finished" then "Final Answer: I am here".
    for value in reversed(stated):
        line = next((each for each in value.splitlines() if each.strip(_DECORATION)), "")
        if value.strip() not in options and _is_taken_back(value, line, options):
            return None
        if (choice := _read_action(line, options)) or _LONG_ID.search(line):
            return choice
    if stated or cut_short:
        return None
    sentences = re.split(r"(?<=[.!?])\s+|\n", list(parts.values())[-1])
    last = next((each for each in reversed(sentences) if each.strip(_DECORATION)), "")
    if choice := _exactly(last, options):
        return choice
    is_decided = _DECIDES.search(last) and not _CLAUSE_TAKING_BACK.search(last)
    return _only_named(last, options) if is_decided else None


def _is_taken_back(value: str, line: str, options: Mapping[str, str]) -> bool:
    """Whether the model thought better of the choice in `line`, there or further on in `value`."""
    choice = _read_action(line, options)
    if _CLAUSE_TAKING_BACK.search(value) or (choice == FINISHED and _NOT_YET.search(value)):
        return True
    # "A, though B is better": a bare letter counts as a name only beside such a word.
    rest = re.sub(
        r"(?i)\b(?:not|instead of|(?:rather|better) than|over) (?:option )?\S+", "", value
    )
    others = [re.escape(name) for name, each in options.items() if each != choice]
    names_another = others and re.search(rf"\b(?:{'|'.join(others)})\b(?!')", rest)
    return bool(choice and names_another and _PREFERS.search(rest))


def _read_action(value: str, options: Mapping[str, str]) -> str | None:
    if choice := _exactly(value, options):
        return choice
    # "B (the kitchen)", "finished - I am there": the choice, then a remark.
    opening, *remark = re.split(r"\s[-\u2013\u2014]\s|[(,.:;)]\s?|\sbecause\s", value, maxsplit=1)
    if (choice := _exactly(opening, options)) is None:
        return _only_named(value, options)
    rest = re.sub(r"(?i)\b(?:not|instead of|rather than) \S+", "", "".join(remark))
    others = {name: each for name, each in options.items() if each != choice}
    is_list = re.match(r"\s*(or|then)\b", rest) or _exactly(rest.partition(",")[0], others)
    is_torn = _named_in(rest, others)[0] and _DECIDES.search(rest.rpartition(" and ")[2])
    is_denied = re.search(rf"\bnot {re.escape(opening.strip(_DECORATION))}\b", value)
    return None if is_list or is_torn or is_denied else choice


def _exactly(text: str, options: Mapping[str, str]) -> str | None:
    if text.strip() in options:
        return options[text.strip()]
    bare = _LEAD.sub("", re.sub(r"\$?\\boxed|\$$", "", text).strip(_DECORATION))
    bare = bare.strip(_DECORATION).casefold()
    matches = {each for name, each in options.items() if name.strip(_DECORATION).casefold() == bare}
    matches = matches or {
        each for name, each in options.items() if re.fullmatch(_spelt(name), bare)
    }
    if not matches and bare in _WORDS_FOR_FINISHED:
        return options.get(FINISHED)
    return matches.pop() if len(matches) == 1 else None


def _only_named(sentence: str, options: Mapping[str, str]) -> str | None:
    """The option in a sentence that names just one, and does not hedge."""
    named, rest = _named_in(sentence, options)
    if len(named) != 1 or _HEDGES.search(rest) or _LONG_ID.search(rest):
        return None
    return named.pop() if _NAME not in rest or _GOES_TO_NAME.search(rest) else None


def _spelt(name: str) -> str:
    """A pattern by which `hall_east` is also "Hall east", or Markdown's "hall\\_east"."""
    return f"(?i:{_BETWEEN_WORDS.join(map(re.escape, re.split(_BETWEEN_WORDS, name)))})"


def _named_in(text: str, options: Mapping[str, str]) -> tuple[set[str], str]:
    """The options that a text names, and the text with a gap or `_NAME` in their place."""
    named = set()
    for name in sorted(options, key=len, reverse=True):  # "hall east" before "hall"
        # These are also plain words ("a", "once finished"), so they need marking as a name.
        is_word = len(name) < 3 or name == FINISHED
        lead = r"(?:option |choose |[\"'`*])" if is_word else r"(?<![\w-])"
        gap = " " if is_word or _LONG_ID.fullmatch(name) else _NAME
        text, count = re.subn(rf"(?i){lead}{_spelt(name)}(?![\w-]|\\_)", gap, text)
        if count:
            named.add(options[name])
    return named, text


def _json_fields(text: str, label: re.Pattern[str]) -> dict[str, str] | None:
    """The fields of the last JSON object in a text that holds an action."""
    for opening in reversed([match.start() for match in re.finditer(r"\{\s*[\"']", text)][:20]):
        for candidate in (text[opening:], text[opening:].replace("'", '"')):
            try:
                found, end = json.JSONDecoder(strict=False).raw_decode(candidate)
            except (ValueError, RecursionError):
                continue
            fields = {_key(key): _as_text(each) for key, each in found.items()}
            after = text[opening + end :]
            overruled = label.search(after) or _OPENS_TAKING_BACK.match(after)
            if fields.keys() & _JSON_ACTION_KEYS and not overruled:
                return fields
    return None


def _as_text(value: object) -> str:
    text = value if isinstance(value, str) else json.dumps(value)
    return text.encode(errors="replace").decode()
