import threading
import time

import psutil
import pytest
import torch

import roomwalk
from roomwalk.api import crew as crews
from roomwalk.api.casting import assemble, cast
from roomwalk.api.selection import select

LOST = "A helper process failed"


class BusyPlayer:
    """Keeps this process's turn until it is released, so that only a helper is free."""

    def __init__(self, player):
        self.player, self.entered, self.released = player, threading.Event(), threading.Event()

    def play(self, episode, on_step):
        self.entered.set()
        assert self.released.wait(120)
        return self.player.play(episode)


@pytest.fixture(scope="module")
def sampled():
    chosen = select("sample", "val_unseen", None, sample=5, seed=3)
    return chosen.episodes, *assemble(cast("scout", None, None, {}), chosen, 3, 4)


@pytest.fixture
def warnings(monkeypatch):
    said = []
    monkeypatch.setattr(crews.log, "warning", said.append)
    return said


def helpers():
    children = psutil.Process().children()
    return [each for each in children if each.status() != "zombie" and is_helper(each)]


def is_helper(process):
    return any("roomwalk.api.crew" in word for word in process.cmdline())


def timeless(record):
    return record.model_dump(exclude={"seconds"})


def test_a_helper_plays_as_this_process_does_and_a_killed_ones_work_is_redone(sampled, warnings):
    episodes, player, config = sampled
    expected = [timeless(player.play(each)) for each in episodes]
    busy = BusyPlayer(player)
    with crews.crew(busy, config, 2) as play:
        occupant = threading.Thread(target=play, args=[episodes[0], None])
        occupant.start()
        assert busy.entered.wait(30)
        assert [timeless(play(each, None)) for each in episodes] == expected
        assert not warnings
        (helper,) = helpers()
        helper.kill()
        busy.released.set()
        occupant.join()
        assert [timeless(play(each, None)) for each in episodes] == expected
    assert [LOST in each for each in warnings] == [True]


def test_a_helper_that_finds_other_files_is_not_used(sampled, warnings):
    episodes, player, config = sampled
    stale = config.model_copy(update={"fingerprints": config.fingerprints | {"scout": "older"}})
    with crews.crew(player, stale, 2) as play:
        deadline = time.monotonic() + 120
        while not warnings and time.monotonic() < deadline:
            time.sleep(0.05)
        assert LOST in warnings[0]
        assert play(episodes[0], None).path == player.play(episodes[0]).path


def test_a_run_leaves_no_helper_and_gives_torch_its_threads_back(monkeypatch, tmp_path, warnings):
    started = []
    monkeypatch.setattr(crews, "_EPISODES_FOR_A_PROCESS", 2)
    start = crews._Helper
    monkeypatch.setattr(start, "__init__", counting(start.__init__, started))
    before = torch.get_num_threads()
    torch.set_num_threads(3)
    try:
        run = roomwalk.run(data="sample", agent="scout", limit=8, out=tmp_path / "run")
        assert torch.get_num_threads() == 3
    finally:
        torch.set_num_threads(before)
    assert (len(started), run.metrics.is_complete, helpers(), warnings) == (2, True, [], [])


def counting(function, calls):
    def counted(*arguments):
        calls.append(arguments)
        return function(*arguments)

    return counted
