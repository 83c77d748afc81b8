import math

import pytest

from roomwalk.evaluation.records import EpisodeRecord, Step
from roomwalk.training.llm_weight import fit_trust


def asked(pick):
    """The scout is torn between the right way and a wrong one."""
    step = Step(
        viewpoint="a",
        heading=0,
        options=[],
        choice="right",
        probabilities={"right": 0.5, "wrong": 0.5},
        labels={"right": "A", "wrong": "B"},
        advice={pick: 1.0},
    )
    fields = {"instr_id": "1", "scan": "s", "instruction": "go", "heading": 0, "end": "finished"}
    return EpisodeRecord(**fields, path=["a"], reference=["a", "right"], steps=[step])


@pytest.mark.parametrize(("percent", "weight"), [(80, math.log(4)), (50, 0), (20, 0)])
def test_the_weight_is_the_log_odds_of_being_right_and_never_negative(percent, weight):
    trust = fit_trust([asked("right")] * percent * 10 + [asked("wrong")] * (100 - percent) * 10)
    assert (trust.weight, trust.llm_right) == (pytest.approx(weight, abs=0.02), percent)
