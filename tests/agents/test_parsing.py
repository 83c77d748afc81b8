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
        "Action: \u201cID\u201d",
        "Action: move to ID",
        "Action: action_maker\nAction Input: 'ID'",
        "Final Answer: ID",
        "Action: ID\nThought: it is the hall",
        "ID",
        "<think>Action: OTHER</think>\nAction: ID",
        "Action: OTHER looks wrong</think>Action: ID",
        '{"thought": "not OTHER", "action": "ID"}',
        '{"thought": "Hm. Action: OTHER", "action": "ID"}',
        '```json\n{"Action": "action_maker", "action_input": "ID"}\n```',
        "Thought: OTHER is a bathroom, and I have not finished.\nAction: ID",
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
        '{"action": "finished", "viewpoint": null}',
        "Action: stop",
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
        "Action: A (the hall)",
        "Action: ~~A~~",
        "Action: A\nWait, that leads to the bathroom.",
        "Action: A\nThought: No.\nAction: B",
        "Action: A\nFinal Answer: no wait, B",
        "Action: A\nIf that fails, Action: B",
        "Previous Action: A",
        '{"action": "A, no wait, B"}',
        '{"action": "A"}\nOops, that is wrong.',
        "I choose option A.",
        "Action: finished, not yet",
    ],
)
def test_an_action_that_is_not_plain_is_no_choice(reply):
    assert parse_choice(reply, LABELS) is None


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
    assert parse_choice("A", LABELS, cut_short=True) is None


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("Action: b", "hall east"),
        ("Action: Go to B", "hall east"),
        ("Action: $\\boxed{B}$", "hall east"),
        ("Action: (A)", "hall"),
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
        ("kitchen counter", None),
        (r"go to kitchen\_sink", None),
        ("Leave the kitchen", None),
        ("wait next to the kitchen", None),
    ],
)
def test_a_name_counts_in_any_spelling_but_not_inside_a_sentence(action, meant):
    options = {each: each for each in ("kitchen", "kitchen_door", "hall", "finished")}
    assert parse_choice(f"Action: {action}", options) == meant
