"""The helpers that every reader shares: text, YAML, keys and archives."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from roomwalk.data.archives import extract
from roomwalk.data.formats.fields import AnyKeyCase, fold_keys
from roomwalk.data.formats.files import decode, parse_yaml, yaml_text
from tests.data.mirror import files_of, tarred, zipped


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
def test_unicode_text_is_decoded(encoding):
    assert decode("a café\r\n右\r".encode(encoding)) == "a café\n右\n"


TRICKY = ["no", "010", "12_0", "1.5", "", "~", "<<", "2024-01-02", "a: b", "a:\xa0b", "é\n", "y"]
TEXTS = st.sampled_from(TRICKY) | st.text(st.characters(exclude_categories=["Cs", "Cc"]))
SCALARS = TEXTS | st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.lists(SCALARS, max_size=6))
def test_written_yaml_is_read_back(values):
    content = {"z": values, "no": {"010": 1e-5}, "a": values}
    read = parse_yaml("file.yaml", yaml_text(content))
    assert (read, list(read)) == (content, ["z", "no", "a"])


def test_keys_are_respelled_as_they_are_known():
    given = {"Max Steps": 1, "--seed": 2, "Other Key": 3}
    assert fold_keys(given, ["max_steps", "seed"]) == {"max_steps": 1, "seed": 2, "Other Key": 3}


def test_a_model_takes_its_keys_in_any_case():
    class Place(AnyKeyCase):
        room_name: str
        floor: int = 0

    assert Place.model_validate({"Room Name": "", "FLOOR": " "}) == Place(room_name="", floor=0)
    with pytest.raises(ValidationError, match="'room_name' twice"):
        Place.model_validate({"roomName": "a", "room_name": "b"})


@pytest.mark.parametrize("pack", [zipped, tarred])
def test_only_chosen_files_are_extracted(pack, tmp_path):
    files = {"tour\\é.jpg": b"1", "tour/a.exe": b"2", "__MACOSX/tour/._é.jpg": b"3"}
    (archive := tmp_path / "tour").write_bytes(pack(files))
    count = extract(archive, tmp_path / "out", lambda path: path.suffix == ".jpg" and str(path))
    assert (count, files_of(tmp_path / "out")) == (1, {"tour/é.jpg": b"1"})
