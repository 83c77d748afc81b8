import csv

import pytest

from roomwalk import InputError
from roomwalk.data.formats.episodes import read_episodes


def read(tmp_path, cell, title="instructions"):
    with (file := tmp_path / "episodes.csv").open("w", newline="") as table:
        header = ["path_id", "scan", "path", "heading", title]
        csv.writer(table).writerows([header, [1, "flat", "('a', 'b')", 0, cell]])
    episodes = read_episodes(file)
    assert episodes[0].path == ("a", "b")
    return [each.instruction for each in episodes]


@pytest.mark.parametrize("between", [" ", "\n ", ", "])
@pytest.mark.parametrize("brackets", ["[]", "()"])
def test_arrays_and_tuples_keep_their_instructions_apart(tmp_path, brackets, between):
    texts = ["Go left.", "It's ' ' there.", 'Say "a" "b".']
    assert read(tmp_path, brackets[0] + between.join(map(repr, texts)) + brackets[1]) == texts


@pytest.mark.parametrize(
    "cell", ["<StringArray>\n['a', 'b']\nLength: 2", "[np.str_('a')]", "{'a', 'b'}", "('a', 'b"]
)
def test_other_printed_lists_are_refused(tmp_path, cell):
    with pytest.raises(InputError, match="opens a list"):
        read(tmp_path, cell)


def test_a_list_in_the_column_for_one_instruction_is_named(tmp_path, caplog):
    read(tmp_path, "['Go.', 'Stay.']", "instruction")
    assert "read as one" in caplog.text


def test_a_vector_from_r_is_a_list(tmp_path):
    assert read(tmp_path, 'c("Go (left).", \n"Stay.")') == ["Go (left).", "Stay."]


@pytest.mark.parametrize(
    "cell", ["Go. | Stay.", "Go.\nStay.", "Go.; stay.", "go;stay", "Go; Stay", "Go., Stay."]
)
def test_a_cell_that_may_hold_several_is_named(tmp_path, caplog, cell):
    assert len(read(tmp_path, cell)) == 1
    assert caplog.text.count("read as one") == 1


@pytest.mark.parametrize("cell", ["(Go)", "Go left; then stay.", "Go, and stay. Wait."])
def test_a_plain_instruction_is_not(tmp_path, caplog, cell):
    assert (read(tmp_path, cell), caplog.text) == ([cell], "")
