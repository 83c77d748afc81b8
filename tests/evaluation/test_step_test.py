import pytest

import roomwalk
from roomwalk import Agent, Decision
from roomwalk.errors import RoomwalkError
from roomwalk.llm.chat import Reply
from tests.builders import FakeModel, write_json
from tests.scripted_server import ScriptedServer, error, in_turn, wanderer


def percents(test, chooser):
    return [round(each.percent, 1) for each in test.accuracy[chooser].values()]


def test_the_baselines_on_a_path_worked_out_on_paper(flat):
    # a, b, c, f have 1, 3, 3 and 1 ways out. At b, the way straight on leads to d.
    test = roomwalk.step_test(data=flat, agent="reference")
    assert percents(test, "agent") == [100, 100, 100]
    assert percents(test, "frontal") == [66.7, 0, 50]
    assert percents(test, "chance") == [33.3, 50, 37.5]
    assert percents(roomwalk.step_test(data=flat, agent="stay"), "agent") == [0, 100, 25]


def test_a_wrong_move_or_an_invalid_reply_costs_one_step(flat):
    model = FakeModel("Action: b", "hm", "hm", "hm", "Action: e", "Action: finished")
    test = roomwalk.step_test(data=flat, agent="navgpt", model=model)
    assert percents(test, "agent") == [33.3, 100, 50]
    assert (test.invalid_replies, test.usage.calls, test.errors) == (1, 6, [])


def test_a_model_that_never_gives_a_valid_action_is_not_scored(flat):
    with pytest.raises(RoomwalkError, match="no valid action"):
        roomwalk.step_test(data=flat, agent="navgpt", model=FakeModel("Try again later."))


@pytest.mark.parametrize("agent", ["navgpt", "planner", "mapgpt", "tina"])
def test_after_a_wrong_move_the_prompts_tell_of_the_right_one_alone(flat, agent):
    class Contrary(FakeModel):
        def complete(self, request):
            asked.append("\n".join(each.text for each in request.messages))
            moves = [each for each in request.choices if each != "finished"]
            return Reply(f"Thought: on\nAction: {moves[0]}" if moves else "Went wrong.")

    asked = []
    test = roomwalk.step_test(data=flat, agent=agent, model=Contrary())
    assert not test.errors
    assert test.accuracy["agent"]["moves"].percent < 100
    assert not any(word in each.lower() for each in asked for word in ("tried the", "instead"))


def test_the_agent_is_led_along_the_path_and_knows_nothing_of_what_is_ahead(flat):
    def told_on(path):
        told = []

        class Spy(Agent):
            def decide(self, observation):
                told.append((observation, self.max_steps, self.known_map, self.rng.random()))
                return Decision.finish()

        record = {"scan": "flat", "path_id": 1, "heading": 0, "instructions": ["Go."]}
        file = write_json(flat / "one.json", [record | {"path": list(path)}])
        roomwalk.step_test(data=flat, episodes=file, agent=Spy)
        assert "".join(each[0].viewpoint for each in told) == path
        return told

    assert told_on("abcf")[:2] == told_on("abd")[:2] == told_on("ab")


@pytest.mark.parametrize("agent", ["navgpt", "planner"])
def test_the_command_resumes_through_the_reply_cache(cli, agent):
    with ScriptedServer(wanderer) as server:
        command = ("steptest", "--data", "sample", "--agent", agent, *server.flags)
        cli(*command, "--sample", 3)
        part = len(server.requests)
        whole = cli(*command, "--sample", 6)
    assert whole.status == 0, whole.err
    assert f"{len(server.requests)} calls, {part} of them from the reply cache" in whole.out
    assert "The most frontal option" in whole.out


def test_an_episode_whose_model_fails_is_left_out_and_named(cli):
    with ScriptedServer(in_turn(error(500), "Action: finished")) as server:
        flags = ("--sample", 3, "--concurrency", 1, "--set", "retries=0", *server.flags)
        result = cli("steptest", "--data", "sample", "--agent", "planner", *flags)
    assert (result.status, "2 episodes" in result.out) == (1, True)
    assert "left out for an error: 1" in result.err
