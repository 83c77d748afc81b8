"""The pieces of a LaTeX table that compiles as it is, with pdfLaTeX and booktabs."""

import re
import unicodedata
from collections.abc import Sequence

from roomwalk.report.naming import printable

_GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi omicron pi rho "
    "varsigma sigma tau upsilon phi chi psi omega"
)
_COMMANDS = {
    **{special: f"\\{special}" for special in "&%$#_{}"},
    **{chr(0x3B1 + index): f"$\\{name}$" for index, name in enumerate(_GREEK.split())},
    "\N{GREEK SMALL LETTER OMICRON}": "o",
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "±": r"$\pm$",
    "\N{MULTIPLICATION SIGN}": r"$\times$",
    "≤": r"$\le$",
    "≥": r"$\ge$",
    "→": r"$\rightarrow$",
    "↑": r"$\uparrow$",
    "↓": r"$\downarrow$",
}
# What LaTeX's default font has. The accents are combining characters, from grave to caron.
_TYPESET = re.compile(
    "[ -~ßæÆœŒøØłŁ°\u2013\u2014\u2018\u2019\u201c\u201d\u2026]"
    "|[A-Za-z][\u0300-\u0303\u0308\u030a]|[CcEeNnRrSsZz]\u030c|[Cc]\u0327"
)


def escape(text: str) -> str:
    quoted = re.sub(r'"([^"]*)"', "\u201c\\1\u201d", unicodedata.normalize("NFC", printable(text)))
    # Two hyphens would become a dash, which spoils the name of a flag.
    escaped = re.sub("-(?=-)", "-{}", "".join(map(_character, quoted)))
    return re.sub("`([^`]+)`", r"\\texttt{\1}", escaped)


def _character(character: str) -> str:
    if character in _COMMANDS:
        return _COMMANDS[character]
    is_latin = ord(character) < 0x180 or not character.isalpha()
    if is_latin and _TYPESET.fullmatch(unicodedata.normalize("NFD", character)):
        return character
    # pdfLaTeX stops at a character that it has no font for. XeLaTeX and LuaLaTeX have \Uchar.
    return rf"{{\ifdefined\Uchar {character}\else[U+{ord(character):04X}]\fi}}"


def number(text: str) -> str:
    """With a minus sign for a hyphen."""
    return re.sub(r"(?<![\w.])-(?=\d)", "$-$", escape(text))


def superscript(text: str) -> str:
    return rf"\textsuperscript{{{text}}}" if text else ""


def row(cells: Sequence[str]) -> str:
    # At the start of a row, `[` or `*` would be read as an argument of the `\\` before it.
    return re.sub(r"^[\[*]", r"{\g<0>}", " & ".join(cells)) + r" \\"


def section(title: str, columns: int) -> str:
    return row([rf"\multicolumn{{{columns}}}{{@{{}}l}}{{\textit{{{escape(title)}}}}}"])


def group_headings(groups: Sequence[tuple[str, int]]) -> list[str]:
    """From each group's heading, which may be empty, and its number of columns."""
    cells, rules, start = [], [], 1
    for heading, width in groups:
        cells.append(rf"\multicolumn{{{width}}}{{c}}{{{escape(heading)}}}")
        rules += [rf"\cmidrule(lr){{{start}-{start + width - 1}}}"] * bool(heading)
        start += width
    return [row(cells), " ".join(rules)] if rules else []


def table(
    *,
    caption: str,
    label: str,
    alignments: str,
    head: Sequence[str],
    body: Sequence[str],
    notes: Sequence[str],
) -> str:
    """A table of many columns spans a two-column page."""
    environment = "table*" if len(alignments) > 4 else "table"
    is_very_wide = len(alignments) > 10
    name = re.sub(r"[^a-z0-9]+", "-", label.lower()).strip("-")
    lines = [
        r"% Needs \usepackage{booktabs}. With graphicx too, a table that is too wide shrinks.",
        rf"\begin{{{environment}}}[tp]",
        r"\centering\small\setlength{\tabcolsep}{4pt}",
        *[r"\ifdefined\resizebox\else\scriptsize\setlength{\tabcolsep}{2pt}\fi"] * is_very_wide,
        r"\providecommand{\resizebox}[3]{#3}",
        rf"\caption{{{caption.rstrip('.')}.}}\label{{tab:{name}}}",
        r"\smallskip",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{@{{}}{alignments}@{{}}}}",
        r"\toprule",
        *head,
        r"\midrule",
        *body,
        r"\bottomrule",
        r"\end{tabular}}",
    ]
    if notes:
        lines += [r"\par\smallskip\parbox{\linewidth}{\footnotesize\raggedright", *notes, "}"]
    return "\n".join([*lines, rf"\end{{{environment}}}"])
