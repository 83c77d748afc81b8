import re
from itertools import chain

import pytest

import roomwalk
from roomwalk.agents.parts.questioning import parse_answers, parse_questions
from tests.builders import FakeModel, write_json


def tina_model(moves=("b", "c", "finished")):
    moves = iter(moves)

    def script(request):
        text = request.messages[-1].text
        if request.choices:
            return f"Reason: a door is there\nAction: {next(moves)}"
        if "do not choose yet" in text:
            return "Thought: I need a door."
        if "one question per line" in text:
            return "1. Is there a door?\n2. What room is it?\n3. One too many?"
        if "Number your answers" in text:
            views = re.findall("Description: (.*)", text)
            answers = [["yes", "kitchen"] if each == "b 2" else ["no", "hall"] for each in views]
            return "\n".join(f"{n}. {each}" for n, each in enumerate(chain(*answers), 1))
        return "I looked for a door."

    return FakeModel(script=script)


def test_a_step_thinks_asks_answers_acts_and_memorises(play, flat):
    record = play(data=flat, agent="tina", model=tina_model())
    step = record.steps[1]
    assert record.path == list("abc")
    assert [call.purpose for call in step.other_calls] == [
        "thought",
        "questions",
        "answers",
        "memory",
    ]
    assert "I need a door." in step.other_calls[1].prompt
    assert step.questions == ["Is there a door?", "What room is it?"]
    assert step.answers == {"a": ["no", "hall"], "d": ["no", "hall"], "c": ["yes", "kitchen"]}
    assert "Viewpoint c: 90° right, 2.0 m. b 2\n  Is there a door? yes" in step.prompt
    assert step.memory == "Turned 90° right and went on to c. I looked for a door."
    assert f"2. {step.memory}" in record.steps[2].prompt


def test_the_memoriser_sees_the_instruction_and_the_reason(play, flat):
    prompt = play(data=flat, agent="tina", model=tina_model()).steps[0].other_calls[-1].prompt
    assert "Their route: Walk on, then turn right" in prompt
    assert "Their reason: a door is there" in prompt


def test_what_goes_beyond_the_paper_is_off_until_it_is_set(play, flat):
    settings = {"question_way_back": False, "think_with_ways": True}
    papers, ours = (
        play(data=flat, agent="tina", model=tina_model(), settings=each).steps[1]
        for each in ({}, settings)
    )
    assert (sorted(papers.answers), sorted(ours.answers)) == (list("acd"), list("cd"))
    assert ["Viewpoint c" in step.other_calls[0].prompt for step in (papers, ours)] == [False, True]


def test_nothing_is_asked_once_it_has_decided_to_stop(play, flat):
    model = FakeModel("Thought: I am there.", "none", "Action: finished")
    (step,) = play(data=flat, agent="tina", model=model).steps
    assert [call.purpose for call in step.other_calls] == ["thought", "questions"]


def test_questioning_can_be_switched_off(play, flat):
    record = play(data=flat, agent="tina", model=tina_model(), settings={"questioning": False})
    assert [call.purpose for call in record.steps[0].other_calls] == ["thought", "memory"]


@pytest.mark.parametrize("distances", [True, False])
def test_no_distances_takes_them_out_of_every_prompt(play, flat, distances):
    write_json(flat / "objects_list/flat.json", {"a": [{"lamp": {"distance": 1.7}}, *[{}] * 7]})
    model = tina_model()
    play(data=flat, agent="tina", model=model, settings={"distances": distances})
    text = "\n".join(model.prompts())
    assert "Objects: lamp" in text
    assert ("1.7 m" in text, "2.0 m" in text) == (distances, distances)


def test_text_data_is_marked_and_refuses_box_centres(flat, tmp_path):
    run = roomwalk.run(data=flat, agent="tina", model=tina_model(), out=tmp_path / "run")
    assert run.config.text_only
    with pytest.raises(roomwalk.InputError, match="needs pictures and depth"):
        roomwalk.run(data=flat, agent="tina", model=tina_model(), settings={"depth": "box_centre"})


def test_questions_and_answers_in_untidy_replies():
    reply = 'Sure:\n- "Is it dark?"\n**Q2:** Any stairs? Any stairs?\nThat is all.'
    assert parse_questions(reply) == ["Is it dark?", "Any stairs?"]
    kept_whole = ["Is a door (open or not) there?", "Is it within 1.5 m?"]
    assert parse_questions("1. {}\n2) {}".format(*kept_whole)) == kept_whole
    for untidy, expected in {
        "2) Any stairs? No.": ["unknown", "No"],
        "yes\nno": ["yes", "no"],
        "yes": ["unknown", "unknown"],
        "**1.** Yes\n**2.** No": ["Yes", "No"],
        "1. Is it dark?\nYes\n2. Any": ["Yes", "unknown"],
    }.items():
        assert parse_answers(untidy, ["Is it dark?", "Any stairs?"]) == expected


def test_a_key_in_the_vqa_address_stays_out_of_the_run_folder(flat, tmp_path):
    settings = {"vqa_base_url": "http://me:hunter2@127.0.0.1/v1?key=hunter2"}
    run = roomwalk.run(
        data=flat, agent="tina", model=tina_model(), settings=settings, out=tmp_path / "run"
    )
    assert run.config.settings["vqa_base_url"] == "http://127.0.0.1/v1"
