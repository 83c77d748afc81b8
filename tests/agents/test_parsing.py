import pytest
from hypothesis import given
from hypothesis import strategies as st

from roomwalk.agents.parts.parsing import parse_choice, parse_fields, parse_thought

HALL, BATH, ELSEWHERE = "3a" * 16, "f0" * 16, "77" * 16
IDS = {HALL: HALL, BATH: BATH, "finished": "finished"}
LABELS = {
    "A": "hall",
    "B": "hall east",
    "hall": "hall",
    "hall east": "hall east",
    "finished": "finished",
}


@pytest.mark.parametrize(
    "reply",
    [
        "Thought: on.\nAction: ID",
        "Action: 'ID'",
        'action: "ID".',
        "**Action:** `ID`",
        "**Action**: **ID**",
        "### Action:\nID",
        "2. Action: <ID>",
        "Action:\n```\nID\n```",
        "Thought: go on Action: ID",
        "Action: \u201cID\u201d",
        "Action: viewpoint ID (the hall)",
        "Action: move to ID",
        "Action: ID, not OTHER",
        "Action: action_maker\nAction Input: 'ID'",
        "Final Answer: ID",
        "Action: ID\nThought: then I am there\nAction: finished",
        "Action: ID\nThought: it is the hall",
        "OTHER is a bathroom. So I will go to ID.",
        "ID",
        "<think>Action: OTHER</think>\nAction: ID",
        "Action: OTHER looks wrong</think>Action: ID",
        '{"thought": "not OTHER", "action": "ID"}',
        '{"thought": "Hm. Action: OTHER", "action": "ID"}',
        '```json\n{"Action": "action_maker", "action_input": "ID"}\n```',
        "{'action': 'ID'}",
        "Thought: OTHER is a bathroom, and I have not finished.\nAction: ID",
        "OTHER is a bathroom and ID is the hall. I choose ID.",
        "Action: OTHER\nWait, that is wrong.\nAction: ID",
        "Action: ID\nObservation: a hall.\nThought: done.\nFinal Answer: Finished!",
    ],
)
@pytest.mark.parametrize("spelling", [HALL, HALL.upper()])
def test_what_models_really_write(reply, spelling):
    assert parse_choice(reply.replace("ID", spelling).replace("OTHER", BATH), IDS) == HALL


@pytest.mark.parametrize(
    "reply",
    [
        "Action: Finished.",
        "Final Answer: Finished!",
        "FINISHED",
        "Action: Stop here",
        "Action: finished\nFinal Answer: I have reached the kitchen.",
        "Action: finished\nAction Input: N/A",
        '{"action": "finished", "viewpoint": null}',
        "Action: stop",
        "Action: finished - I am there",
    ],
)
def test_ways_to_stop(reply):
    assert parse_choice(reply, IDS) == "finished"


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "Action:",
        f"Action: {ELSEWHERE}",
        f"Action: {HALL[:-1]}",
        f"Action: {HALL} or {BATH}",
        f"Action: {HALL}, {BATH}",
        f"Action: not {HALL}",
        f"Thought: {HALL} looks right.\nAction: {ELSEWHERE}",
        f"Action: {HALL}\nAction: {ELSEWHERE}",
        f"I should not go to {HALL}.",
        f"{BATH} is a bathroom. {HALL} is a hall.",
        f"Should I go to {HALL}?",
        f"Thought: Going to {HALL} was a mistake.",
        f"Thought: I have already walked to {HALL}.",
        f"Action: anything but {HALL}",
        f"Action: Stop, turn left and go to {HALL}",
        "I have not finished.",
        "I will move on until I am finished.",
        f"<think>Action: {HALL}",
    ],
)
def test_it_never_guesses(reply):
    assert parse_choice(reply, IDS) is None


@pytest.mark.parametrize(
    "reply",
    [
        "Action: A, no wait, B",
        "Action: A. No, B.",
        "Action: A (actually B)",
        "Action: A... sorry, I mean B",
        "Action: A - scratch that",
        "Action: A, hmm, on second thought B",
        "Action: A, though B is better",
        "Action: A; B instead",
        "Action: A (not A)",
        "Action: ~~A~~",
        "Action: A\nWait, that leads to the bathroom.",
        "Action: A\nThought: No, that is the bathroom.",
        "Action: A\nFinal Answer: no wait, B",
        '{"action": "A, no wait, B"}',
        '{"action": "A"}\nOops, that is wrong.',
        "I choose option A, no wait.",
        "Action: finished, not yet",
        "Action: finished: false",
        "Action: finished (almost)",
        "Action: finished - I have not arrived",
        "Action: stop, but first one more step",
        "Action: finished, once I reach the bed",
    ],
)
def test_a_choice_that_is_taken_back_is_none(reply):
    assert parse_choice(reply, LABELS | {"finished": "finished"}) is None


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("Action: A\nThought: Wait, that is the bathroom.\nAction: B", "hall east"),
        ("Thought: A. No wait, B.\nAction: B", "hall east"),
        ("Action: B (no stairs that way)", "hall east"),
        ("Action: B (better than A)", "hall east"),
        ("Action: B, which is actually the kitchen", "hall east"),
        ("Action: B\nPlan: Wait. Then go on.", "hall east"),
        ("Action: finished - wait by the door, as told", "finished"),
        ("Action: finished (no need to go on)", "finished"),
    ],
)
def test_a_remark_or_an_earlier_doubt_takes_nothing_back(reply, expected):
    assert parse_choice(reply, LABELS, fields=("Plan", "Thought")) == expected


@pytest.mark.parametrize(
    "reply",
    [
        "Thought: On.\n**New plan:** 2, then 5\nAnswer: B\nAction: A",
        '{"action": "A", "answer": "B", "new_plan": "2, then 5", "thought": "On."}',
    ],
)
def test_any_field_that_was_asked_for_is_read_apart(reply):
    fields = ("Thought", "New plan", "Answer")
    assert parse_fields(reply, fields) == {"New plan": "2, then 5", "Answer": "B"}
    assert parse_thought(reply, fields) == "On."
    assert parse_choice(reply, LABELS, fields=fields) == "hall"


def test_a_reply_cut_in_mid_thought_is_no_choice():
    assert parse_choice(f"I will go to {HALL}", IDS, cut_short=True) is None


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("Action: b", "hall east"),
        ("Action: Go to B", "hall east"),
        ("Action: $\\boxed{B}$", "hall east"),
        ("Action: B (toward the hall)", "hall east"),
        ("Action: (A)", "hall"),
        ("Action: B) 90° right", "hall east"),
        ("Action: Option B", "hall east"),
        ("Action: go to hall east", "hall east"),
        ("Action: take a left", None),
        ("Action: C", None),
    ],
)
def test_labels_and_human_names(reply, expected):
    assert parse_choice(reply, LABELS) == expected


@pytest.mark.parametrize(
    "reply",
    [
        "**Thought:** Go\non.\nAction: A",
        '{"thought": "Go on.", "action": "A"}',
        "Go on.\nAction: A",
    ],
)
def test_the_thought_is_read_apart(reply):
    assert parse_thought(reply) == "Go on."


@given(
    st.lists(
        st.sampled_from(["Action:", "{", '"', "'", "}", "\n", "<think>", ":"]) | st.text(max_size=6)
    )
)
def test_text_that_names_no_option_moves_nowhere(pieces):
    assert parse_choice("".join(pieces), {HALL: HALL}) is None


@pytest.mark.parametrize(
    ("action", "meant"),
    [
        ("kitchen door", "kitchen_door"),
        ("Kitchen-Door", "kitchen_door"),
        (r"kitchen\_door", "kitchen_door"),
        ("I will walk to the kitchen door now", "kitchen_door"),
        ("go into the kitchen because it is ahead", "kitchen"),
        ("enter kitchen", "kitchen"),
        ("kitchen counter", None),
        (r"go to kitchen\_sink", None),
        ("Leave the kitchen", None),
        ("wait next to the kitchen", None),
    ],
)
def test_a_name_that_is_also_a_word_counts_only_as_where_to_go(action, meant):
    options = {each: each for each in ("kitchen", "kitchen_door", "hall", "finished")}
    assert parse_choice(f"Action: {action}", options) == meant


@pytest.mark.parametrize("word", ["Previous", "My last", "Prior"])
def test_an_earlier_action_that_is_quoted_is_no_choice(word):
    assert parse_choice(f"{word} Action: A\nI am not sure.", LABELS) is None
    assert parse_choice(f"Action: B\n{word} Action: A", LABELS) == "hall east"


@pytest.mark.parametrize(
    "later",
    [
        "Next action: finished",
        "**Next Action:** B",
        "If that fails, Action: B",
        "Plan: walk on, then Action: finished",
        "Fallback Action: B",
    ],
)
def test_an_action_for_a_later_step_does_not_replace_this_ones(later):
    assert parse_choice(f"Thought: The hall is ahead.\nAction: A\n{later}", LABELS) == "hall"
    assert parse_choice(f"Action: A\nNo, wait.\n{later}", LABELS) is None
