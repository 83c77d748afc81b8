"""The papers' parts with each agent, votes, the second look, and which call the record keeps."""

import itertools
import random
from dataclasses import replace

import pytest

import roomwalk
from roomwalk import Agent, Decision, InputError, parts
from roomwalk.agents.parts.calls import Call, transcript
from roomwalk.agents.parts.second_models import second_address
from roomwalk.data.folder import DataFolder
from roomwalk.llm.chat import Reply
from roomwalk.world.observation import Frame
from tests.builders import MINILM, FakeModel
from tests.scripted_server import ScriptedServer, text_of


def any_way(request):
    text = request.messages[-1].text
    if request.choices:
        return f"Thought: On.\nAction: {random.Random(request.seed).choice(request.choices[:-1])}"
    if "one question per line" in text:
        return "Is there a harp?"
    if "Number your answers" in text:
        return "\n".join(f"{number}. no harp" for number in range(1, 9))
    return "Thought: Onward." if "do not choose yet" in text else "A written summary"


@pytest.mark.parametrize("agent", ["navgpt", "retrieval", "tina"])
@pytest.mark.parametrize(
    ("exemplars", "pruner", "questioning", "history", "votes"),
    [  # Each value of one part meets each value of every other.
        (0, "none", False, "template", 1),
        (2, "frontal", True, "template", 3),
        (0, "frontal", True, "llm", 1),
        (2, "none", False, "llm", 3),
        (2, "frontal", False, "memorizer", 1),
        (0, "none", True, "memorizer", 3),
    ],
)
def test_every_part_works_with_each_agent(
    play, downloaded, agent, exemplars, pruner, questioning, history, votes
):
    downloaded(MINILM)
    settings = {"exemplars": exemplars, "pruner": pruner, "questioning": questioning}
    settings |= {"history": history, "votes": votes}
    model = FakeModel(script=any_way)
    record = play(data="sample", agent=agent, model=model, settings=settings, max_steps=2)
    step = record.steps[1]
    assert (record.error, len(record.path)) == (None, 3)
    assert step.prompt.count("\nExample ") == len(step.exemplars) == exemplars
    assert ("Left out as unlikely" in step.prompt) == (pruner != "none")
    assert ("Is there a harp? no harp" in step.prompt) == questioning
    assert ("A written summary" in step.prompt) == (history != "template")
    assert sum(bool(request.choices) for request in model.requests) == 2 * votes
    assert step.reply.endswith(f"Action: {step.choice}")


@pytest.mark.parametrize("agent", ["navgpt", "planner", "mapgpt"])
def test_the_majority_decides_and_its_reply_is_the_one_kept(play, flat, agent):
    votes = ["Thought: one\nAction: c", "Thought: two\nAction: c", "Thought: three\nAction: d"]
    model = FakeModel(*["Action: b"] * 3, *votes)
    step = play(data=flat, agent=agent, model=model, settings={"votes": 3}, max_steps=2).steps[1]
    assert (step.choice, step.thought, step.reply) == ("c", "two", votes[1])
    assert step.probabilities == pytest.approx({"c": 2 / 3, "d": 1 / 3})
    assert {request.temperature for request in model.requests} == {0.7}
    assert len({request.seed for request in model.requests}) == 6


def test_votes_keep_a_temperature_that_was_set_and_refuse_zero(play, flat):
    model = FakeModel("Action: finished")
    play(data=flat, agent="navgpt", model=model, settings={"votes": 2, "temperature": 1.2})
    assert [request.temperature for request in model.requests] == [None, None]
    with pytest.raises(InputError, match="all 2 votes would be the same"):
        play(data=flat, agent="navgpt", model=model, settings={"votes": 2, "temperature": 0})


def test_a_vote_that_names_no_option_does_not_count(play, flat):
    model = FakeModel("?", "?", "?", "Action: finished")
    (step,) = play(data=flat, agent="navgpt", model=model, settings={"votes": 2}).steps
    assert step.probabilities == {"finished": 1}
    assert [call.rejected for call in step.other_calls] == [True] * 3


def test_a_second_look_can_take_a_stop_back_or_confirm_it(play, flat):
    model = FakeModel("Action: finished", "Thought: Not yet.\nAction: b", "Action: finished")
    record = play(data=flat, agent="navgpt", model=model, settings={"check_stop": True})
    assert (record.path, record.end, record.usage.calls) == (["a", "b"], "finished", 4)
    assert record.steps[0].reply.endswith("Action: b")
    assert "Thought: Not yet\nAction: b" in record.steps[1].prompt


class OwnVotes(Agent):
    """As one would be written with no `votes` of ours, so its setting of that name is its own."""

    class settings_type(roomwalk.Settings):
        votes: int = 3

    uses_llm = True

    def decide(self, observation):
        options = [*(way.id for way in observation.candidates), parts.FINISHED]
        choices = [self.llm.choose("Go.", options) for _ in range(self.settings.votes)]
        best = parts.majority(choices).option
        return Decision.finish() if best == parts.FINISHED else Decision.move(best)


@pytest.mark.parametrize("order", sorted(set(itertools.permutations(["b", "b", "finished"]))))
def test_of_an_agents_own_calls_the_record_keeps_one_that_decided(play, flat, order):
    model = FakeModel(*(f"Action: {option}" for option in order))
    options = {"agent": OwnVotes, "model": model, "settings": {"votes": 3}, "max_steps": 1}
    (step,) = play(data=flat, **options).steps
    assert (step.choice, step.reply, len(step.other_calls)) == ("b", "Action: b", 2)


def test_a_reply_that_the_agent_ignored_is_not_kept_as_its_reason(play, flat):
    class Stubborn(Agent):
        uses_llm = True

        def decide(self, observation):
            self.llm.choose("Go.", ["b", parts.FINISHED])
            return Decision.finish()

    (step,) = play(data=flat, agent=Stubborn, model=FakeModel("Action: b")).steps
    assert (step.reply, [call.option for call in step.other_calls]) == ("", ["b"])


def test_options_that_held_little_probability_get_the_correction(play, flat):
    replies = Reply("Action: b", choice_share=0.06), Reply("Action: finished", choice_share=0.8)
    (step,) = play(data=flat, agent="navgpt", model=FakeModel(*replies)).steps
    assert (step.choice, step.choice_share) == ("finished", 0.8)
    assert [(call.rejected, call.choice_share) for call in step.other_calls] == [(True, 0.06)]


def test_a_call_gives_back_its_messages_whatever_they_hold():
    turns = [("system", ""), ("user", "a\n\n[assistant]\nb"), ("assistant", "c")]
    prompt = transcript([parts.Message(*turn) for turn in turns])
    roles = [(role, len(text)) for role, text in turns]
    assert Call(purpose="", prompt=prompt, reply="", roles=roles).messages() == turns


def test_a_part_has_its_own_model_at_the_main_models_address(play, flat):
    def script(body):
        return "Action: b" if "next step" in text_of(body) else "Summed up."

    settings = {"history": "memorizer", "history_model": "openai/small"}
    with ScriptedServer(script) as server:
        play(data=flat, agent="navgpt", settings=settings, max_steps=1, **server.arguments)
    assert [request["model"] for request in server.requests] == ["scripted", "small"]


def test_a_second_model_never_goes_to_an_address_that_the_user_did_not_mean():
    main, own = "http://127.0.0.1:1/v1", "http://127.0.0.1:2/v1"
    assert second_address("openai/eye", None, "openai/big", main, "vqa_base_url") == main
    assert second_address("vllm/eye", own, "openai/big", main, "vqa_base_url") == own
    assert second_address("hf/eye", None, "openai/big", main, "vqa_base_url") is None
    with pytest.raises(InputError, match="Add --set vqa_base_url=URL"):
        second_address("openai/eye", None, "vllm/big", main, "vqa_base_url")


@pytest.mark.parametrize("agent", ["navgpt", "tina", "planner", "mapgpt"])
def test_the_step_test_shows_no_thought_beside_an_action_that_it_did_not_argue_for(flat, agent):
    def script(request):  # Right at a, and wrong at b, where the path goes on to c.
        wrong = "b 2" in "".join(message.text for message in request.messages)
        words = "quokka" if wrong else "fine"
        if not request.choices:
            return f"Thought: {words}"
        choosing.append(request.messages[1].text)
        way = "bdfc"[len(choosing) - 1]
        return f"New plan: {words}\nProgress: {2 if wrong else 1}\nThought: {words}\nAction: {way}"

    choosing = []
    roomwalk.step_test(data=flat, agent=agent, model=FakeModel(script=script))
    assert "90° right" in choosing[2]
    assert "quokka" not in choosing[2] and "sub-goal 2" not in choosing[2]


def test_a_served_answerer_shares_the_main_models_address_and_budget(flat, monkeypatch):
    def script(body):
        text = str(body["messages"])
        return "Is there a door?" if "one question per line" in text else "Action: b"

    monkeypatch.setattr("roomwalk.agents.parts.questioning.candidate_view", lambda *_: b"photo")
    monkeypatch.setattr("roomwalk.agents.parts.live.describe", lambda seen: seen)
    seen = replace(DataFolder(flat).building("flat").observe("a", 0), frames=(Frame(b""),))
    with ScriptedServer(script) as server:
        settings = {"vqa_model": "openai/eye"}
        navigator = roomwalk.load_agent("tina", settings=settings, **server.arguments)
        navigator.start("Go.").decide(seen)
    assert [body["model"] for body in server.requests].count("eye") == 1
    assert navigator.budget.usage.calls == len(server.requests) == 5


def test_a_run_with_votes_and_second_looks_replays_after_an_upgrade(flat, tmp_path):
    def coin(request):
        rng = random.Random(request.seed)
        return f"Thought: {rng.random()}\nAction: {rng.choice(request.choices)}"

    options = {"data": flat, "agent": "navgpt", "out": tmp_path / "run"}
    options["settings"] = {"votes": 3, "check_stop": True}
    (record,) = (run := roomwalk.run(**options, model=FakeModel(script=coin))).episodes()
    assert len(record.steps) > 2
    config = run.folder / "config.json"
    config.write_text(config.read_text().replace(run.config.fingerprints["code"], "older"))
    unused = FakeModel()
    assert next(roomwalk.run(**options, model=unused).episodes()).path == record.path
    assert not unused.requests


def test_all_the_parts_run_from_flags_alone(cli, downloaded):
    def script(body):
        if schema := body.get("response_format", {}).get("json_schema"):
            return f"Action: {schema['schema']['properties']['action']['enum'][0]}"
        return "Is there a door?"

    downloaded(MINILM)
    flags = ["--agent", "tina", "--limit", 1, "--max-steps", 1, "--out", "run"]
    flags += ["--set", "exemplars=3", "--set", "pruner=retriever", "--set", "votes=3"]
    with ScriptedServer(script) as server:
        assert cli("run", *flags, *server.flags).status == 0
    (step,) = next(roomwalk.Run("run").episodes()).steps
    assert (len(step.exemplars), len(step.pruned_sectors)) == (3, 3)
    assert step.questions and step.memory
    assert [body["temperature"] for body in server.requests] == [0, 0, 0, 0.7, 0.7, 0.7, 0]
