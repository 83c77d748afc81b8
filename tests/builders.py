"""Small worlds and models whose right answers can be worked out on paper."""

import json
import random

from roomwalk.agents.base import Briefing
from roomwalk.agents.parts.conversation import Conversation
from roomwalk.agents.parts.templates import Templates
from roomwalk.llm.chat import ChatModel, Reply, Usage
from roomwalk.world.geometry import bearing
from roomwalk.world.graph import Graph, Link

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"

#   d - e
#   |   |        Edges are 2 m, but for the 3 m from c to f.
#   b - c -- f
#   |
#   a
POSITIONS = {
    "a": (0, 0, 0),
    "b": (0, 2, 0),
    "c": (2, 2, 0),
    "d": (0, 4, 0),
    "e": (2, 4, 0),
    "f": (5, 2, 0),
}
EDGES = ["ab", "bc", "bd", "de", "ce", "cf"]


def graph_of(positions=POSITIONS, edges=EDGES):
    links = {viewpoint: {} for viewpoint in positions}
    for start, end in [*edges, *(edge[::-1] for edge in edges)]:
        links[start][end] = Link(*bearing(positions[start], positions[end]))
    return Graph(links, positions)


def write_json(path, value):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(value))
    return path


def write_flat(root):
    """The graph above as a data folder. Sector k of viewpoint v is captioned "v k"."""
    links = graph_of().links
    connectivity = [
        {
            "image_id": name,
            "pose": [1, 0, 0, x, 0, 1, 0, y, 0, 0, 1, z, 0, 0, 0, 1],
            "included": True,
            "unobstructed": [other in links[name] for other in POSITIONS],
        }
        for name, (x, y, z) in POSITIONS.items()
    ]
    write_json(root / "connectivity/flat_connectivity.json", connectivity)
    captions = {name: [f"{name} {k}" for k in range(8)] for name in POSITIONS}
    write_json(root / "observations_list_summarized/flat.json", captions)
    summaries = {name: f"room {name}" for name in POSITIONS}
    write_json(root / "observations_summarized/flat_summarized.json", summaries)
    record = {"scan": "flat", "path_id": 1, "path": list("abcf"), "heading": 0}
    record["instructions"] = ["Walk on, then turn right and go to the end."]
    write_json(root / "annotations/R2R_val_unseen.json", [record])
    return root


class FakeModel(ChatModel):
    """Replies with `script(request)`, or with the given texts in turn."""

    def __init__(self, *replies, script=None):
        self.requests = []
        self._script = script or (lambda _: replies[min(len(self.requests), len(replies)) - 1])

    def complete(self, request):
        self.requests.append(request)
        reply = self._script(request)
        return reply if isinstance(reply, Reply) else Reply(reply, usage=Usage(1, 100, 10))

    def prompts(self):
        return ["\n".join(each.text for each in request.messages) for request in self.requests]


def briefing(instruction, model=None, max_steps=15):
    return Briefing(instruction, max_steps, random.Random(0), Conversation(model, "0", Templates()))


def following(model):
    """Answers that a command is a route to follow, and leaves every other call to `model`."""

    def script(request):
        return "Action: follow" if "follow" in request.choices else model.complete(request).text

    return FakeModel(script=script)
