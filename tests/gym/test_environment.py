import random

import gymnasium
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence

import roomwalk.gym  # noqa: F401
from roomwalk import InputError
from tests.builders import write_json


def make(**arguments):
    return gymnasium.make("roomwalk/R2R-v0", **arguments)


def walk(env, viewpoints):
    """What each step gave, ending with a stop."""
    _, info = env.reset(seed=0)
    results = []
    for viewpoint in viewpoints:
        offered = [way.id for way in info["observation"].candidates]
        results.append(env.step(1 + offered.index(viewpoint)))
        info = results[-1][-1]
    return [*results, env.step(0)]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("reward", ["success", "progress"])
def test_gymnasiums_own_check_passes(reward):
    check_env(make(data="sample", reward=reward, render_mode="ansi").unwrapped)


def test_observations_of_real_buildings_are_in_the_space(r2r, samples):
    env = make(data=r2r, episodes=samples / "R2R_val_unseen_instr_100.json")
    rng = random.Random(0)
    for instr_id in env.unwrapped.instr_ids[::4]:
        observation, info = env.reset(options={"instr_id": instr_id})
        for _ in range(8):
            assert observation in env.observation_space
            observation, *_, info = env.step(rng.randrange(1, info["action_mask"].sum()))


def test_rewards_masks_and_metrics(flat):
    env = make(data=flat)
    results = walk(env, "bdecf")
    assert [each[1:4] for each in results] == [(0, False, False)] * 5 + [(1, True, False)]
    assert env.unwrapped.metrics().spl == pytest.approx(100 * 7 / 11)
    at_b, at_d = results[0][0], results[1][0]
    assert at_b["candidates"].tolist() == [[-180, 0, 2], [0, 0, 2], [90, 0, 2]]
    assert at_d["action_mask"].tolist() == [1, 1, 1, 0]
    assert [each[1] for each in walk(make(data=flat, reward="progress"), "bdecf")] == [
        2,
        -2,
        2,
        2,
        3,
        1,
    ]
    assert walk(env, "bc")[-1][1] == 0


def test_a_masked_action_costs_a_step_and_the_limit_truncates(flat):
    env = make(data=flat, max_steps=2)
    env.reset()
    *_, truncated, info = env.step(3)
    assert (info["observation"].viewpoint, truncated, env.unwrapped.metrics()) == ("a", False, None)
    assert env.step(1)[1:4] == (0, False, True)
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(1)


def test_nothing_observed_depends_on_the_goal(flat, tmp_path):
    def seen(path):
        record = {
            "scan": "flat",
            "path_id": 1,
            "path": list(path),
            "heading": 0,
            "instructions": ["Go."],
        }
        env = make(data=flat, episodes=write_json(tmp_path / "one.json", [record]))
        return (env.reset(seed=0), *((each[0], *each[2:]) for each in walk(env, "bcf")))

    assert data_equivalence(seen("abcf"), seen("abde"), exact=True)


def test_an_unknown_episode_is_refused():
    with pytest.raises(InputError, match="no episode '101_9'"):
        make(data="sample").reset(options={"instr_id": "101_9"})


def test_an_option_that_names_no_episode_is_refused():
    with pytest.raises(InputError, match="no option 'id'"):
        make(data="sample").reset(options={"id": "101_0"})


@pytest.mark.parametrize("arguments", [{}, {"copy": False}, {"shared_memory": False}])
def test_an_async_vector_env_gives_the_text_that_a_sync_one_does(arguments):
    def texts(**how):
        envs = gymnasium.make_vec("roomwalk/R2R-v0", 2, data="sample", **how)
        try:
            first = {key: list(value) for key, value in envs.reset(seed=0)[0].items()}
            return first["instruction"], first["text"], list(envs.step([1, 1])[0]["text"])
        finally:
            envs.close()

    instructions, before, after = texts(vectorization_mode="sync")
    assert before != after
    assert texts(vectorization_mode="async", vector_kwargs=arguments) == (
        instructions,
        before,
        after,
    )
