import pytest

from roomwalk import InputError, parts
from roomwalk.agents.parts.navigator import AgentSpec
from tests.builders import FakeModel


def test_a_users_replacement_beats_an_agents_own_template(tmp_path):
    for folder in ("own", "users"):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "mine.jinja").write_text(folder + " {{ n }}")
    assert parts.Templates(own=tmp_path / "own").render("mine", n=1) == "own 1"
    assert parts.Templates(tmp_path / "users", tmp_path / "own").render("mine", n=1) == "users 1"
    with pytest.raises(InputError, match="template_folder"):
        parts.Templates().render("mine")


@pytest.mark.parametrize("name", ["way.jinja.txt", "way.j2", "Way.jinja", "way.txt"])
def test_a_prompt_under_a_name_that_is_not_read_is_refused(tmp_path, name):
    (tmp_path / name).write_text("Walk.")
    with pytest.raises(InputError, match=r"would not be read\. Name it way\.jinja"):
        parts.Templates(tmp_path)


def test_a_backup_beside_a_prompt_is_no_fault(tmp_path):
    (tmp_path / "way.jinja").write_text("new")
    (tmp_path / "way.jinja.bak").write_text("old")
    assert parts.Templates(tmp_path).render("way") == "new"


@pytest.mark.parametrize(
    ("source", "cause"),
    [("Go: {instruction}", "write {{ instruction }}"), ("One\n{{ 'two }}", "line 2")],
)
def test_a_prompt_that_cannot_be_filled_is_refused(tmp_path, source, cause):
    (tmp_path / "way.jinja").write_text(source)
    with pytest.raises(InputError, match=cause):
        parts.Templates(tmp_path)


def test_braces_that_are_meant_stay_text(tmp_path):
    source = """{{ n }} {"action": "A"} \\boxed{x} {{ '{id}' }} {% raw %}{id}{% endraw %}"""
    (tmp_path / "way.jinja").write_text(source)
    assert parts.Templates(tmp_path).render("way", n=1) == '1 {"action": "A"} \\boxed{x} {id} {id}'


def test_prompts_that_are_all_another_agents_are_refused(tmp_path):
    def templates(agent):
        return AgentSpec.parse(agent, FakeModel(), None, {"prompts": tmp_path}).load_templates()

    (tmp_path / "tina_system.jinja").write_text("Be quick.")
    assert templates("tina").render("tina_system") == "Be quick."
    with pytest.raises(InputError, match=r"uses none of tina_system\.jinja"):
        templates("navgpt")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_prompt_saved_on_windows_reads_as_any_other(tmp_path, encoding):
    (tmp_path / "way.jinja").write_bytes("Turn 90°.\r\n{{ n }}\r\n".encode(encoding))
    assert parts.Templates(tmp_path).render("way", n=1) == "Turn 90°.\n1"
