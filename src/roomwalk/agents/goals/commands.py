"""Where a command says to end, and whether it also says how to get there."""

import re
from dataclasses import dataclass

from roomwalk.agents.goals.terms import words_of


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


def _pattern(expression: str) -> re.Pattern[str]:
    return re.compile(expression, re.IGNORECASE)


_MOST_CLAUSES = 20
_LONGEST_CLAUSE = 300
_VERBS = (
    "go|walk|head|move|take|bring|lead|guide|navigate|show|find|locate|visit|enter|get|come|step"
    "|stop|wait|stand|stay|end|finish|continue|proceed|return|reach|turn|cross|pass|leave|exit"
)
_ARTICLES = _set("the a an my our")
_ENGLISH_OPENERS = _ARTICLES | _set(
    _VERBS.replace("|", " ")
    + " please hey ok can could would will you i i'd i'm we let's lets me us want wanna like need"
    " to into in inside onto on out over back at by near next beside between towards toward up down"
    " of some any where where's wheres what which how do does is are am there look looking for"
    " search see check use when once and then now here it that this"
)
# French, German, Spanish, Italian, Portuguese and Dutch, without accents. Other languages are
# matched by meaning, as whole sentences.
_OTHER_OPENERS = _set(
    "va vas aller allez allons trouve trouver trouvez cherche emmene amene montre moi je veux peux"
    " puis voudrais ou est sont se a au aux dans vers sur la le les l un une"
    " geh gehe gehen sie finde such suche bring bringe zeig zeige mich mir bitte ich will kann wo"
    " ist sind in ins im zu zum zur nach auf der die das den dem ein eine einen"
    " ve vete ir vamos llevame muestrame busca encuentra quiero puedo donde esta estan al el los"
    " las una vai andiamo portami trova posso dove dov e il lo nel nella alla allo"
    " leve me encontre onde fica para o ao na no ga naar breng vind waar is de het"
)
_CLOSERS = _set("please thanks there here now is are located for me bitte por favor")
_CLAUSE_END = _pattern(
    r"(?<!\b[dm]r)(?<!\bmrs)[.!?;]+(?:\s+|$)|,?\s+(?:and )?then\s+"
    rf"|(?:,|,? and)\s+(?=(?:{_VERBS})\b)"
)
_FILLER = _pattern(
    r"\b((straight|right) (?=to\b)|(?<!, )in front of|nearest|closest|the way to|does .{1,40} have"
    r"|(which|what) room (has|is)|(the|a) (room|place|one) (with|that has)"
    r"|(a place|somewhere|something) (?=to\b))"
)
_DIRECTIONS = _pattern(
    r"\b((?<!the )turn|left|right|straight|ahead|forwards?|past|pass|through|cross|across|along"
    r"|around|leave|exit the|out of|away from|behind you|(up|down) (the|\w+ steps)"
    r"|(go|walk|head|me) (up|down)stairs"
    r"|gauche|droite?|tournez?|links|rechts|geradeaus|izquierda|derecha|gira|sinistra|destra)\b"
)
# These name where the walk has been, or must not end.
_NO_DESTINATION = _pattern(
    r"\b(leave|exit the|out of|away from|past|pass|(?<!the )turn|not|don't|never|avoid)\b"
)
_NOT_THE_END = _pattern(
    r"\bfrom .{1,80}? (?=to )|\b(go|walk|head|me) (up|down)stairs\b"
    r"|(?<=\w),? (from(?!.* to )|not|but not|without|via) .+"
)
_USE = _pattern(
    r"\b(where (can|could|do|should) (i|we)|i'm|i am|(place|somewhere|something) to"
    r"|(want|need|like) to(?! (see|go|visit|find)))\b"
)
_QUALIFIED = _pattern(r"(.+?) (?:(in|with)|next to|near|beside|by|opposite) (?:the|an?) (.+)")


@dataclass(frozen=True)
class Command:
    target: str
    """The words for where it ends, such as "red sofa"."""
    context: str = ""
    """What else is true of that place: "the sink in the kitchen"."""
    near: str = ""
    """What it is next to: "the bedroom by the stairs"."""
    via: tuple[str, ...] = ()
    """Places to visit first, as in "Go to the kitchen, then to the bedroom"."""
    is_route: bool = False
    is_loose: bool = False
    """It names a use, or is not in English, so its words are matched by their meaning."""


def read_command(instruction: str) -> Command | None:
    """None if it names no place to end at."""
    text = " ".join(instruction.replace("\u2019", "'").split())
    clauses = _CLAUSE_END.split(text)
    if len(clauses) > _MOST_CLAUSES or max(map(len, clauses)) > _LONGEST_CLAUSE:
        return None
    *earlier, last = [clause for clause in clauses if _target(clause)] or [""]
    target = _target(last)
    if not words_of(_DIRECTIONS.sub("", target)):
        return None
    if _NO_DESTINATION.search(_NOT_THE_END.sub("", last)):
        return None
    is_loose = bool(_USE.search(last)) or not _is_english(last)
    names_a_spot = earlier and re.match("stop|wait|stand|stay", last, re.IGNORECASE)
    if names_a_spot or _DIRECTIONS.search(_FILLER.sub("", text)):
        has_context = names_a_spot and not _DIRECTIONS.search(earlier[-1])
        context = _target(earlier[-1]) if has_context else ""
        return Command(target, context, is_route=True, is_loose=is_loose)
    via = tuple(_target(each) for each in earlier if re.match(rf"({_VERBS})\b", each, re.I))
    if parts := _QUALIFIED.fullmatch(target):
        context, near = (parts[3], "") if parts[2] else ("", parts[3])
        return Command(parts[1], context, near, via, is_loose=is_loose)
    return Command(target, via=via, is_loose=is_loose)


def _is_english(clause: str) -> bool:
    first = clause.split()[0].lower().strip(",")
    if first in _ENGLISH_OPENERS:
        return True
    return clause.isascii() and _OTHER_OPENERS.isdisjoint(words_of(first))


def _target(clause: str) -> str:
    if not words_of(clause):
        return ""
    is_english = _is_english(clause)
    clause = _FILLER.sub(" ", _NOT_THE_END.sub(" ", clause)).strip(" ¿¡?!.。\uff1f\"'")
    if is_english:
        words = clause.split()
        while words and words[0].lower().strip(",") in _ENGLISH_OPENERS:
            # What follows an article is no verb: "the step ladder".
            if words.pop(0).lower() in _ARTICLES:
                break
    else:
        words = re.sub(r"\b(l|dov)'|-(?=moi|me|je)", r"\1 ", clause, flags=re.IGNORECASE).split()
        while words and _OTHER_OPENERS.issuperset(words_of(words[0])):
            del words[0]
    while words and words[-1].lower() in _CLOSERS:
        del words[-1]
    return " ".join(words).strip(" ,\"'")
