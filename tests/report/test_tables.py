import csv
import io

from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from roomwalk.report.naming import printable
from roomwalk.report.tables import Column, Row, Table, to_csv
from tests.report.tex import compiled_text

_PIECES = [*'ab \\`*_[]()<>|~&#$@!=+-\n\t\x1b",%{}^', "<b>", "&amp;", "http://x.y"]
_TEXTS = st.lists(st.sampled_from(_PIECES), max_size=8).map("".join)


def table_of(text):
    return Table("T", [Column("Name", is_number=False), Column("N")], [[text, "1"]])


@given(_TEXTS)
def test_a_markdown_parser_finds_only_the_text_in_a_cell(text):
    tokens = MarkdownIt().enable(["table", "strikethrough"]).parse(table_of(text).markdown())
    *_, cell, number = [token for token in tokens if token.type == "inline"]
    assert {child.type for child in cell.children} <= {"text"}
    assert "".join(child.content for child in cell.children) == printable(text)
    assert number.content == "1"


@given(_TEXTS)
def test_no_csv_cell_is_a_formula_and_numbers_stay_numbers(text):
    (row,) = csv.DictReader(io.StringIO(to_csv([{"name": text, "change": -1.5}])))
    assert not row["name"].lstrip().startswith(("=", "+", "-", "@"))
    assert row["name"].removeprefix("'") == printable(text)
    assert row["change"] == "-1.5"


def test_latex_gets_no_command_from_a_name():
    line = r"{[}\textbackslash{}input\{x\}] 5\% a\_b \& \$c & 1 \\"
    assert line in table_of(r"[\input{x}] 5% a_b & $c").latex().splitlines()


def test_latex_compiles_whatever_the_text(tmp_path):
    texts = [
        "".join(_PIECES),
        "*x",
        "--set β=0.5 ≤ 1 台所 🙂",
        "".join(map(chr, range(0xA1, 0x180))),
    ]
    rows = [Row([text, "-1 ± 2"], [text], text) for text in texts]
    columns = [Column("Name", False), Column(texts[0], group=texts[2])]
    table = Table(" ".join(texts), columns, rows, texts)
    assert "--set β=0.5 ≤ 1 [U+53F0]" in compiled_text(table.latex(), tmp_path, fits=False)


def test_marks_on_the_same_rows_share_a_footnote():
    long = "a mark that is much too long to stand beside a name"
    rows = [Row(["A", "1"], ["x", "y"]), Row(["B", "2"], ["x", long, "y"]), Row(["C", "3"])]
    table = Table("T", [Column("Name", False), Column("N")], rows)
    lines = [" ".join(line.split()) for line in table.text().splitlines()[3:]]
    assert lines == ["A (a) 1", "B (a,b) 2", "C 3", "(a) x; y.", f"(b) {long}."]
    assert r"B\textsuperscript{a,b} & 2" in table.latex()
    assert r"\textsuperscript{a}x; y." in table.latex()


def test_terminal_columns_line_up_and_hold_no_escape_code():
    table = Table("T", [Column("Name", False), Column("N")], [["台所", "1"], ["\x1b[2Ja\nb", "22"]])
    assert table.text().splitlines()[3:] == ["台所      1", "\ufffd[2Ja b  22"]
