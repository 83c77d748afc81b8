import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

import roomwalk
from roomwalk.data.folder import DataFolder
from roomwalk.errors import InputError
from roomwalk.llm.chat import PromptTooLong, Reply
from roomwalk.parts import observation_text
from roomwalk.world.building import Building, Scene
from roomwalk.world.observation import Sector
from tests.builders import MINILM, FakeModel, graph_of
from tests.scripted_server import ScriptedServer, reference_walker

WALK = [f"Thought: step {n}.\nAction: {to}" for n, to in enumerate(["b", "c", "f", "finished"])]


def first_option(request):
    return f"Thought: on.\nAction: {request.choices[0]}"


def test_a_scripted_reference_walk_succeeds_on_all_of_val_unseen(cli, r2r, tmp_path):
    script = reference_walker(DataFolder(r2r).split("val_unseen"))
    with ScriptedServer(script, keep_requests=False) as server:
        result = cli("run", "--data", r2r, "--agent", "navgpt", *server.flags, "--out", "run")
    metrics = json.loads((tmp_path / "run/metrics.json").read_text())
    assert result.status == 0
    assert (metrics["episodes"], metrics["sr"], metrics["sr_finished"], metrics["ndtw"]) == (
        2349,
        100,
        100,
        100,
    )


def test_the_prompt_shows_the_present_view_and_grows_at_its_end(play, flat):
    model = FakeModel(*WALK)
    record = play(data=flat, agent="navgpt", model=model)
    assert (record.path, record.end, record.usage.calls) == (list("abcf"), "finished", 4)
    prompts = model.prompts()
    assert "Right (68° to 112° right): b 2\n  Viewpoint c: 90° right, 2.0 m" in prompts[1]
    assert "Action: c\nObservation: Turned 90° right and went 2 m to: room c." in prompts[2]
    assert prompts[3].startswith(prompts[2].partition("\nYou are now at")[0])
    assert "room f" not in "".join(prompts[:3])


def test_the_llm_can_write_the_history(play, flat):
    moves = iter(WALK)
    model = FakeModel(script=lambda request: next(moves) if request.choices else "A\nsummary.")
    record = play(data=flat, agent="navgpt", model=model, settings={"history": "llm"})
    assert record.usage.calls == 7
    assert record.steps[3].prompt.count("Observation: A summary.") == 3
    assert [call.purpose for call in record.steps[1].other_calls] == ["history"]


def test_two_corrections_are_allowed_and_are_not_steps(play, flat):
    model = FakeModel("Action: f", "Hmm.", *WALK)
    record = play(data=flat, agent="navgpt", model=model)
    assert (record.path, len(record.steps)) == (list("abcf"), 4)
    assert model.requests[2].messages[-1].text.endswith("\nb\nfinished")
    assert [call.reply for call in record.steps[0].other_calls] == ["Action: f", "Hmm."]


def test_a_third_bad_reply_ends_the_episode_where_it_stands(play, flat):
    record = play(data=flat, agent="navgpt", model=FakeModel(WALK[0], "Action: f"))
    assert (record.end, record.path, record.usage.calls) == ("invalid_reply", ["a", "b"], 4)
    assert (record.metrics.ne, record.steps[-1].choice) == (5, None)


def test_reasoning_is_kept_apart_and_out_of_the_history(play, flat):
    model = FakeModel(Reply("Action: b", reasoning="pondering"), "Action: finished")
    record = play(data=flat, agent="navgpt", model=model)
    assert (record.steps[0].reasoning, record.steps[0].reply) == ("pondering", "Action: b")
    assert "pondering" not in record.steps[1].prompt


def test_a_long_prompt_drops_exemplars_and_then_old_history(play, downloaded):
    downloaded(MINILM)

    def cramped(request):
        prompt = request.messages[-1].text
        if "Example 2" in prompt or prompt.count("Thought: on") > 2:
            raise PromptTooLong("too long")
        return first_option(request)

    record = play(
        agent="navgpt", model=FakeModel(script=cramped), settings={"exemplars": 3}, max_steps=4
    )
    assert [len(step.exemplars) for step in record.steps] == [1, 1, 1, 0]
    assert record.steps[-1].warnings == [
        "The prompt was too long for the model, "
        "so it left out 3 of its exemplars and 2 of its oldest steps."
    ]


def test_a_prompt_that_can_never_fit_is_an_error_and_not_a_score(play, flat):
    def refuse(_):
        raise PromptTooLong("too long")

    record = play(data=flat, agent="navgpt", model=FakeModel(script=refuse))
    assert (record.end, record.metrics) == ("error", None)


def test_a_pruned_way_is_neither_shown_nor_accepted(play, flat):
    model = FakeModel("Action: b", "Action: c", "Action: d", "Action: finished")
    settings = {"pruner": "frontal", "top_directions": 1}
    record = play(data=flat, agent="navgpt", model=model, settings=settings)
    assert record.path == list("abd")
    assert model.requests[1].choices == ("d", "finished")
    assert "Viewpoint c" not in model.prompts()[1]
    assert "unlikely to be the way: front-right, right, back-right, back," in model.prompts()[1]


def test_an_invalid_reply_keeps_its_pruning_in_the_record(play, flat):
    settings = {"pruner": "frontal", "top_directions": 6}
    model = FakeModel("Action: b", "Hmm.")
    _, step = play(data=flat, agent="navgpt", model=model, settings=settings).steps
    assert (step.choice, len(step.pruned_sectors)) == (None, 2)


@given(st.floats(0, 360), st.sampled_from("abcdef"))
def test_every_way_lies_within_the_angles_of_its_sector(heading, viewpoint):
    def signed(degrees, side):
        return int(degrees) * (1 if side == "right" else -1)

    scene = Scene("", (Sector("x"),) * 8)
    seen = Building("flat", graph_of(), dict.fromkeys("abcdef", scene)).observe(viewpoint, heading)
    spans = re.findall(r"\((\d+)° ?(\w*) to (\d+)° (\w+)\)", observation_text(seen))
    for way in seen.candidates:
        start, start_side, end, end_side = spans[way.sector]
        first, last = signed(start, start_side or end_side), signed(end, end_side)
        assert (way.heading - first + 1) % 360 <= 47
        assert (last - way.heading + 1) % 360 <= 47


@pytest.mark.parametrize(
    ("settings", "exemplars", "pruned"),
    [
        ({}, 3, 3),
        ({"exemplars": 0}, 0, 3),
        ({"pruner": "off"}, 3, 0),
        ({"top_directions": 1}, 3, 7),
    ],
)
def test_each_half_of_retrieval_switches_alone(play, downloaded, settings, exemplars, pruned):
    downloaded(MINILM)
    model = FakeModel(script=first_option)
    record = play(agent="retrieval", model=model, settings=settings, max_steps=3)
    assert len(record.path) == 4  # There was always a move.
    assert {(len(step.exemplars), len(step.pruned_sectors)) for step in record.steps} == {
        (exemplars, pruned)
    }
    assert len({prompt.partition("Instruction:")[0] for prompt in model.prompts()}) == 1


def test_template_syntax_in_an_instruction_stays_text(cli, flat):
    with ScriptedServer(lambda _: "Thought: \x1b[2J[bold]clear\nAction: finished") as server:
        result = cli("go", "{{ 7 * 7 }} [bold]", "--data", flat, "--agent", "navgpt", *server.flags)
    assert "Instruction: {{ 7 * 7 }} [bold]" in server.requests[0]["messages"][1]["content"]
    assert "[bold]clear" in result.out
    assert "\x1b" not in result.out


def test_an_edited_exemplar_is_found_by_its_new_instruction(cli, play, downloaded, tmp_path):
    downloaded(MINILM)
    cli("exemplars", "--data", "sample", "--count", 4, "--out", "own.json")
    content = json.loads((file := tmp_path / "own.json").read_text())
    instruction = DataFolder("sample").split("val_unseen")[0].instruction
    for exemplar in content["exemplars"]:
        before, exemplar["instruction"] = exemplar["instruction"], f"{instruction} Thanks."
        file.write_text(json.dumps(content))
        model, settings = FakeModel(script=first_option), {"exemplars": 1, "exemplar_file": file}
        play(data="sample", agent="navgpt", model=model, settings=settings, max_steps=1)
        assert f"{instruction} Thanks." in model.requests[0].messages[1].text
        exemplar["instruction"] = before


def test_an_exemplar_that_was_typed_in_is_embedded_checked_and_kept_from_leaking(
    downloaded, tmp_path
):
    downloaded(MINILM)

    def play_with(path, instruction="Mine."):
        steps = [{"thought": "On.", "action": "finished", "observation": "A hall."}]
        typed = {"instruction": instruction, "scan": "Sample_House", "path": path, "steps": steps}
        (file := tmp_path / "own.json").write_text(
            json.dumps({"embedder": MINILM, "exemplars": [typed]})
        )
        model, settings = FakeModel(script=first_option), {"exemplars": 1, "exemplar_file": file}
        options = {"limit": 1, "max_steps": 1, "out": tmp_path / instruction[:4]}
        return roomwalk.run(
            data="sample", agent="navgpt", model=model, settings=settings, **options
        )

    clean = play_with(["pantry"])
    leaking = play_with([], DataFolder("sample").split("val_unseen")[0].instruction.lower())
    assert "Example 1: Mine." in next(clean.episodes()).steps[0].prompt
    assert ["leak" in str(roomwalk.compare(run)) for run in (clean, leaking)] == [False, True]
    with pytest.raises(InputError, match="holds the path of episode 101_0"):
        play_with([each.upper() for each in DataFolder("sample").split("val_unseen")[0].path])


def test_more_exemplars_than_there_are_is_refused(play, downloaded):
    downloaded(MINILM)
    with pytest.raises(InputError, match="holds 2 exemplars, so 3 cannot be shown"):
        play(agent="retrieval", model=FakeModel(), settings={"exemplar_pool": 2})
