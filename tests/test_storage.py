import pytest

from roomwalk import InputError
from roomwalk.storage import writing_output


def write(path, command, text):
    with writing_output(path, command) as scratch:
        scratch.write_text(text)


def test_a_command_replaces_its_own_output_and_an_empty_file(tmp_path):
    (file := tmp_path / "steps.csv").touch()
    write(file, "export", "first")
    write(file, "export", "second")
    assert file.read_text() == "second"


@pytest.mark.parametrize("history", ["the user's", "another command's", "edited since"])
def test_any_other_file_is_kept(tmp_path, history):
    file = tmp_path / "steps.csv"
    if history == "edited since":
        write(file, "export", "first")
    if history == "another command's":
        write(file, "report", "mine")
    else:
        file.write_text("mine")
    with pytest.raises(InputError, match=r"steps\.csv: already exists"):
        write(file, "export", "new")
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [("steps.csv", "mine")]
