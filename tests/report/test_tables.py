import csv
import io

from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from roomwalk.report.naming import printable
from roomwalk.report.tables import Column, Table, to_csv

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
    line = table_of(r"[\input{x}] 5% a_b & $c").latex().splitlines()[7]
    assert " ".join(line.split()) == r"{[}\textbackslash{}input\{x\}] 5\% a\_b \& \$c & 1 \\"


def test_terminal_columns_line_up_and_hold_no_escape_code():
    table = Table("T", [Column("Name", False), Column("N")], [["台所", "1"], ["\x1b[2Ja\nb", "22"]])
    assert table.text().splitlines()[3:] == ["台所       1", "\ufffd[2Ja b   22"]
