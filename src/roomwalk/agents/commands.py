"""Where a command says to end, and whether it also says how to get there."""

import re
from dataclasses import dataclass

from roomwalk.agents.terms import words_of


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_VERBS = (
    "go|walk|head|move|take|bring|lead|guide|navigate|show|find|locate|visit|enter|get|come|step"
    "|stop|wait|stand|stay|end|finish|continue|proceed|return|reach|turn|cross|pass|leave|exit"
)
_ENGLISH_OPENERS = _set(
    _VERBS.replace("|", " ")
    + " please hey ok can could would will you i i'd i'm we let's lets me us want wanna like need"
    " to into in inside onto on out over back at by near next beside between towards toward up of"
    " the a an some any my our where where's wheres what which how do does is are am there"
    " look looking for search see way nearest closest when once and then now here it that this"
)
# French, German, Spanish, Italian, Portuguese and Dutch, without accents. Other languages are
# matched by meaning, as whole sentences.
_OTHER_OPENERS = _set(
    "va vas aller allez allons trouve trouver trouvez cherche emmene amene montre moi je veux"
    " voudrais ou est sont se a au aux dans vers sur la le les l un une"
    " geh gehe gehen sie finde such suche bring bringe zeig zeige mich mir bitte ich will wo ist"
    " sind in ins im zu zum zur nach auf der die das den dem ein eine einen"
    " ve vete ir vamos llevame muestrame busca encuentra quiero donde esta estan al el los las una"
    " vai andiamo portami trova dove dov e il lo nel nella alla allo"
    " leve me encontre onde fica para o ao na no ga naar breng vind waar is de het"
)
_MOST_CLAUSES = 20
_LONGEST_CLAUSE = 300
_CLOSERS = _set("please thanks there here now is are for me bitte")
_DIRECTIONS = re.compile(
    r"\b(turn|left|right|straight|ahead|forwards?|past|pass|through|cross|across|along|around|leave"
    r"|exit the|out of|away from|behind you|(up|down) (the|\w+ steps)|(go|walk|head) (up|down)\w*"
    r"|gauche|droite?|tournez?|links|rechts|geradeaus|izquierda|derecha|gira|sinistra|destra)\b"
)
# These name where the walk has been, or must not end.
_NO_DESTINATION = re.compile(
    r"\b(leave|exit the|out of|away from|past|pass|turn|not|don't|never|avoid)\b"
)
_USE = re.compile(
    r"\b(where (can|could|do|should) (i|we)|i'm|i am|(want|need|like) to|somewhere)\b"
)
_CLAUSE_END = re.compile(
    rf"[.!?;]+(?:\s+|$)|,?\s+(?:and )?then\s+|(?:,|,? and)\s+(?=(?:{_VERBS})\b)", re.IGNORECASE
)
_FILLER = re.compile(r"\b(go|walk|head) (up|down)stairs\b|(?<!, )\bin front of\b", re.IGNORECASE)
_STARTING_POINT = re.compile(
    r"\bfrom .{1,80}? (?=to )|(?<=\w),? (from(?!.* to )|not|but not|without) .+", re.I
)


@dataclass(frozen=True)
class Command:
    target: str
    """The words for where it ends, such as "red sofa"."""
    context: str = ""
    """The same for the clause before, which often names the room of the target."""
    via: tuple[str, ...] = ()
    """Places to visit first, as in "Go to the kitchen, then to the bedroom"."""
    is_route: bool = False
    is_loose: bool = False
    """It names a use, or is not in English, so its words are matched by their meaning."""


def read_command(instruction: str) -> Command | None:
    """None if it names no place to end at."""
    text = " ".join(instruction.replace("\u2019", "'").split())
    clauses = [clause for clause in _CLAUSE_END.split(text) if _target(clause)]
    if not clauses or len(clauses) > _MOST_CLAUSES or len(clauses[-1]) > _LONGEST_CLAUSE:
        return None
    if _NO_DESTINATION.search(_STARTING_POINT.sub("", clauses[-1]).lower()):
        return None
    last = clauses[-1]
    is_route = bool(_DIRECTIONS.search(text.lower()))
    if is_route and not words_of(_DIRECTIONS.sub("", _target(last).lower())):
        return None
    names_a_spot = len(clauses) > 1 and re.match(r"stop|wait|stand|stay", last, re.IGNORECASE)
    earlier = [each for each in clauses[:-1] if re.match(rf"({_VERBS})\b", each, re.IGNORECASE)]
    has_context = names_a_spot and not _DIRECTIONS.search(clauses[-2].lower())
    is_route = is_route or bool(names_a_spot)
    return Command(
        _target(last),
        _target(clauses[-2]) if has_context else "",
        () if is_route else tuple(map(_target, earlier)),
        is_route,
        bool(_USE.search(last.lower())) or not _is_english(last),
    )


def _is_english(clause: str) -> bool:
    first = clause.split()[0].lower().strip(",")
    if first in _ENGLISH_OPENERS:
        return True
    return clause.isascii() and _OTHER_OPENERS.isdisjoint(words_of(first))


def _target(clause: str) -> str:
    if not words_of(clause):
        return ""
    is_english = _is_english(clause)
    clause = _FILLER.sub(" ", _STARTING_POINT.sub("", clause))
    words = clause.strip(" ¿¡?!.。\uff1f\"'").split()
    if not is_english:
        words = re.sub(r"\b(l|dov)'|-(?=moi|me)", r"\1 ", " ".join(words), flags=re.I).split()

    def opens(word: str) -> bool:
        if is_english:
            return word.lower().strip(",") in _ENGLISH_OPENERS
        return _OTHER_OPENERS.issuperset(words_of(word))

    while words and opens(words[0]):
        del words[0]
    while words and words[-1].lower() in _CLOSERS:
        del words[-1]
    return " ".join(words).strip(" ,\"'")
