"""What every registered agent must do. A new line in the registry is tested here by itself."""

import random
from dataclasses import replace
from itertools import pairwise

import pytest

import roomwalk
from roomwalk.agents.parts.registry import AGENTS, find_agent
from roomwalk.data.folder import DataFolder
from roomwalk.world.building import Building
from roomwalk.world.env import BuildingEnv
from roomwalk.world.graph import Graph
from tests.builders import MINILM, FakeModel


def coin(request):
    if not request.choices:
        return "Is there a door?"
    return f"Thought: So.\nAction: {random.Random(request.seed).choice(request.choices)}"


@pytest.fixture(params=AGENTS)
def agent(request, downloaded):
    kind = find_agent(request.param)
    if getattr(kind.settings_type(), "exemplars", 0):
        downloaded(MINILM)
    return {"agent": request.param, "model": FakeModel(script=coin) if kind.uses_llm else None}


@pytest.fixture
def live(agent):
    if find_agent(agent["agent"]).__name__ == "Reference":
        pytest.skip("a live walk has no reference path")
    return roomwalk.load_agent(**agent, data="sample")


def paths(run, house):
    episodes = list(run.episodes())
    links = house.graph(episodes[0].scan).links
    assert [each.error for each in episodes] == [None] * 3
    assert all(end in links[start] for each in episodes for start, end in pairwise(each.path))
    return {each.instr_id: each.path for each in episodes}


def test_a_seed_gives_one_legal_path_however_the_run_is_cut_up(agent, house, tmp_path):
    options = {**agent, "data": "sample", "sample": 3, "max_steps": 6}
    expected = paths(roomwalk.run(**options, concurrency=1, out=tmp_path / "whole"), house)
    assert paths(roomwalk.run(**options, concurrency=3, out=tmp_path / "cut"), house) == expected
    lines = tmp_path / "cut/episodes.jsonl"
    lines.write_bytes(lines.read_bytes().splitlines(keepends=True)[0] + b'{"instr_id": ')
    assert paths(roomwalk.run(**options, out=tmp_path / "cut"), house) == expected


@pytest.mark.parametrize("map", ["unknown", "known"])
def test_a_building_with_no_scale(agent, map, house, tmp_path, monkeypatch):
    whole = house.building(house.scans()[0])
    links = {
        start: {end: replace(link, distance=None) for end, link in ends.items()}
        for start, ends in whole.graph.links.items()
    }
    tour = Building(whole.name, Graph(links), whole.scenes)
    monkeypatch.setattr(DataFolder, "graph", lambda *_: tour.graph)
    monkeypatch.setattr(DataFolder, "building", lambda *_: tour)
    options = {**agent, "data": "sample", "sample": 3, "max_steps": 6, "out": tmp_path / "run"}
    if map == "known" and not find_agent(agent["agent"]).uses_map:
        with pytest.raises(roomwalk.InputError, match="makes no use of a map"):
            roomwalk.run(**options, map=map)
        return
    run = roomwalk.run(**options, map=map)
    assert (len(paths(run, house)), run.metrics.length_unit) == (3, "hops")
    assert (run.folder / "submission.json").exists() == (map == "unknown")


class RoughEnv(BuildingEnv):
    """Moves fail or end elsewhere, ways vanish, and one camera looks ahead."""

    def __init__(self, building, start, seed):
        super().__init__(building, start, 0)
        self.rng, self.links = random.Random(seed), building.graph.links

    def observe(self):
        seen = super().observe()
        unseen = replace(seen.sectors[0], caption="", objects=(), view_captions=(), seen=False)
        ways = [replace(way, distance=None) for way in seen.candidates if self.rng.random() > 0.2]
        sectors = (seen.sectors[0], *[unseen] * 7)
        return replace(seen, summary="", sectors=sectors, candidates=tuple(ways))

    def move(self, viewpoint):
        luck = self.rng.random()
        if luck < 0.2:
            self._viewpoint = self.rng.choice(sorted(self.links))
        elif luck > 0.4:
            super().move(viewpoint)


def test_a_rough_live_world(live, house, tmp_path):
    for seed, episode in enumerate(house.split("val_unseen")[::6]):
        env = RoughEnv(house.building(episode.scan), episode.start, seed)
        run = roomwalk.navigate(live, env, episode.instruction, seed=seed, out=tmp_path / str(seed))
        (record,) = run.episodes()
        assert (record.error, record.path[-1]) == (None, env.observe().viewpoint)
        assert (run.folder / "report.html").exists()
