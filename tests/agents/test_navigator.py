import pytest

from roomwalk import InputError
from roomwalk.agents.parts.navigator import AgentSpec


def test_a_model_that_the_agent_would_not_use_is_refused():
    with pytest.raises(InputError, match="scout agent uses no language model"):
        AgentSpec.parse("scout", "openai/any", None, {})


def test_an_llm_agent_needs_a_model_unless_none_is_called():
    with pytest.raises(InputError, match="navgpt agent needs a language model"):
        AgentSpec.parse("navgpt", None, None, {})
    assert AgentSpec.parse("navgpt", None, None, {}, calls_model=False).load_model() is None


AGENT = """
import roomwalk
class Mine(roomwalk.Agent):
    def decide(self, observation):
        import {module}
"""


@pytest.mark.parametrize(
    ("module", "files"),
    [
        ("far", ["far.py"]),
        ("helpers.far", ["helpers/far.py"]),
        ("helpers.far", ["helpers/__init__.py", "helpers/far.py"]),
    ],
)
def test_an_edit_to_a_file_that_an_agent_imports_shows_and_no_other(tmp_path, module, files):
    def source():
        return AgentSpec.parse(f"{tmp_path / 'mine.py'}:Mine", None, None, {}).source

    (tmp_path / "helpers").mkdir()
    (tmp_path / "mine.py").write_text(AGENT.format(module=module))
    for file in files:
        (tmp_path / file).write_text("")
    before = source()
    (tmp_path / "unrelated.py").write_text("")
    assert source() == before
    (tmp_path / files[-1]).write_text("MOVES = 2")
    assert source() != before


def test_a_class_with_no_file_matches_no_other_and_cannot_resume():
    def from_notebook():
        exec(AGENT.format(module="os"), cell := {"__name__": "cell"})
        return AgentSpec.parse(cell["Mine"], None, None, {})

    assert from_notebook().source != from_notebook().source
    assert not from_notebook().can_resume
    assert AgentSpec.parse("stay", None, None, {}).can_resume
