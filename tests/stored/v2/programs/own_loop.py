"""An agent in a world of your own: driven from your loop, then by `navigate`, with a report.

python examples/own_loop.py
"""

import roomwalk

INSTRUCTION = "Walk down the hall to the landing, turn right into the bedroom and stop by the bed."
# For each place: what the camera sees, and the compass heading of each neighbour.
FLAT = {
    "hall": ("a hallway leading to a landing", {"landing": 0}),
    "landing": ("a landing with two doors", {"hall": 180, "bathroom": 270, "bedroom": 90}),
    "bathroom": ("a bathroom with a sink and a toilet", {"landing": 90}),
    "bedroom": ("a bedroom with a bed and a lamp", {"landing": 270}),
}


class Robot:
    """An `Env` with one forward camera, no distances, and a first door that sticks."""

    def __init__(self):
        self.place, self.heading, self.tries = "hall", 0, 0

    def observe(self):
        caption, ways = FLAT[self.place]
        return roomwalk.Observation.from_dict(
            {
                "viewpoint": self.place,
                "heading": self.heading,
                "views": [{"heading": 0, "caption": caption}],
                "candidates": [{"id": name, "heading": ways[name] - self.heading} for name in ways],
            }
        )

    def move(self, viewpoint):
        self.tries += 1
        if self.tries > 1:
            self.place, self.heading = viewpoint, FLAT[self.place][1][viewpoint]


navigator = roomwalk.load_agent("scout")

robot, agent = Robot(), navigator.start(INSTRUCTION)
while True:
    decision = agent.decide(robot.observe())
    for viewpoint in decision.route:
        robot.move(viewpoint)
        if robot.place != viewpoint:
            break  # The next observation tells the agent.
    else:
        if decision.stop:
            break
print(f"Own loop: {robot.place}")

run = roomwalk.navigate(navigator, Robot(), INSTRUCTION)
print(f"navigate: {next(run.episodes()).answer}")
print(f"Report: {run.folder / 'report.html'}")
