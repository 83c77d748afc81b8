import re

from tests.builders import FakeModel

ALWAYS = {"ask_below": 1}


def test_an_overruled_stop_is_recorded_as_the_scouts_decision(play):
    model = FakeModel("Thought: I am there.\nAction: finished")
    step = play(agent="guided", model=model, settings=ALWAYS | {"llm_weight": 0}).steps[0]
    assert (step.decided_by, step.advice) == ("scout", {"finished": 1})
    assert step.choice != "finished"
    assert step.thought == "The model chose to stop, and the scout overruled it."
    assert step.reply_fields["Overruled thought"] == "I am there."


def test_with_a_map_one_call_weighs_the_scouts_whole_routes(play):
    alone, ends = play(agent="scout", map="known"), {}
    for letter in "AB":
        model = FakeModel(f"Thought: So.\nAction: {letter}")
        record = play(
            agent="guided", model=model, map="known", settings=ALWAYS | {"llm_weight": 50}
        )
        (step,) = record.steps
        assert step.labels[f"finished at {record.path[-1]}"] == letter
        assert step.decided_by == ("both" if record.path == alone.path else "llm")
        offered = re.search(rf"(?m)^{letter}\) (.*)", step.prompt)[1]
        assert offered.count(" m to ") + offered.count(" m, ") >= len(record.path) - 1
        ends[letter] = record.path[-1]
    assert ends["A"] != ends["B"]
    never = play(agent="guided", model=FakeModel(), map="known", settings={"ask_below": 0})
    assert (never.path, never.usage.calls) == (alone.path, 0)
