"""The Gymnasium environment, walked by a policy that picks any valid action.

python examples/gym_loop.py
"""

import gymnasium

import roomwalk.gym  # noqa: F401 (registers the environment)

env = gymnasium.make("roomwalk/R2R-v0", data="sample")
env.action_space.seed(0)
successes = 0.0
for seed in range(20):
    observation, info = env.reset(seed=seed)
    terminated = truncated = False
    while not (terminated or truncated):
        action = env.action_space.sample(info["action_mask"])
        observation, reward, terminated, truncated, info = env.step(action)
    successes += float(reward)
print(f"{successes:.0f} of 20 episodes ended in the goal zone")
