"""A cheap way to choose an agent and a model, before paying for a whole split."""

from roomwalk.api.keywords import takes_options
from roomwalk.evaluation.options import StepTestOptions
from roomwalk.evaluation.step_test import StepTest, run_step_test


@takes_options(StepTestOptions, without=("map",))
def step_test(options: StepTestOptions) -> StepTest:
    """How often the agent chooses the reference move, at every step of `sample` episodes.

    It writes no run folder. Called again, it takes the replies so far from the reply cache.
    """
    return run_step_test(options)
