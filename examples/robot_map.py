"""A command becomes poses on a robot's map, and a simulated two-wheeled robot drives along them.

python examples/robot_map.py
"""

import math
from pathlib import Path

import numpy as np
from PIL import Image

import roomwalk

RESOLUTION, RADIUS = 0.05, 0.2
TICK, TOP_SPEED, TOP_TURN = 0.05, 0.4, 1.5  # Seconds, metres a second, radians a second.

MAP = """\
image: map.pgm
resolution: 0.05
origin: [0.0, 0.0, 0.0]
negate: 0
occupied_thresh: 0.65
free_thresh: 0.196
"""
FLAT = """\
name: flat
map: map.yaml
robot_radius: 0.3  # 10 cm more than the robot's, for its errors.
places:
  kitchen: [9.0, 5.0]
  bedroom: [1.5, 5.0]
"""


def draw_flat():
    """A hall along the bottom, with a door to each of two rooms. The first row is y = 0."""
    is_free = np.zeros((130, 210), bool)
    is_free[2:40, 2:208] = True
    is_free[42:128, 2:104] = is_free[42:128, 106:208] = True
    is_free[40:42, 70:88] = is_free[40:42, 120:138] = True
    is_free[70:90, 140:180] = False  # The kitchen's table.
    return is_free


def drive(pose, goal):
    """Turn towards the goal, and drive once facing it. Yields the pose after each tick."""
    x, y, yaw = pose
    while (distance := math.hypot(goal[0] - x, goal[1] - y)) > 0.03:
        error = math.remainder(math.atan2(goal[1] - y, goal[0] - x) - yaw, math.tau)
        speed = min(TOP_SPEED, 2 * distance) if abs(error) < 0.1 else 0
        yaw += TICK * max(-TOP_TURN, min(TOP_TURN, 4 * error))
        x, y = x + TICK * speed * math.cos(yaw), y + TICK * speed * math.sin(yaw)
        yield x, y, yaw


is_free, folder = draw_flat(), Path("runs/robot_map")
folder.mkdir(parents=True, exist_ok=True)
Image.fromarray(is_free[::-1].astype(np.uint8) * 254).save(folder / "map.pgm")
(folder / "map.yaml").write_text(MAP)
(folder / "flat.yaml").write_text(FLAT)
roomwalk.perceive(folder / "flat.yaml", folder / "flat")

walls = (np.argwhere(~is_free)[:, ::-1] + 0.5) * RESOLUTION
track = [(1.0, 1.0, 0.0)]
for command in ("Go to the kitchen.", "Go to the bedroom."):
    run = roomwalk.go(command, data=folder / "flat", pose=track[-1])
    episode = next(run.episodes())
    for goal in episode.poses[1:]:
        track += drive(track[-1], goal)
    print(f"{command} {episode.answer} The robot is at ({track[-1][0]:.1f}, {track[-1][1]:.1f}).")

gap = min(np.hypot(*(walls - pose[:2]).T).min() for pose in track) - RESOLUTION / 2 - RADIUS
print(f"It drove for {len(track) * TICK:.0f} s, and came no nearer than {gap:.2f} m to a wall.")
print(f"Report: {run.folder / 'report.html'}")
