import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import roomwalk
from roomwalk.evaluation.run_writer import RunWriter
from roomwalk.interrupts import holding_ctrl_c
from tests.scripted_server import ScriptedServer


@pytest.fixture(autouse=True)
def ctrl_c_is_heard():
    """A shell's background job ignores Ctrl-C, and its children inherit that."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    assert signal.signal(signal.SIGINT, before) is signal.default_int_handler


class HangsAfter:
    """A server's script that ends some episodes at once, and then answers no more."""

    def __init__(self, answers):
        self._answers = threading.Semaphore(answers)
        self._hanging = threading.Semaphore(0)
        self.release = threading.Event()

    def __call__(self, _):
        if not self._answers.acquire(blocking=False):
            self._hanging.release()
            self.release.wait()
        return "Action: finished"

    def await_hanging(self, calls):
        assert all(self._hanging.acquire(timeout=120) for _ in range(calls))


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_ctrl_c_does_not_wait_for_a_hanging_server_and_keeps_what_ended(tmp_path):
    script = HangsAfter(3)
    with ScriptedServer(script) as server:
        flags = ["--agent", "navgpt", *server.flags, "--concurrency", "4", "--out", tmp_path / "r"]
        command = [sys.executable, "-m", "roomwalk", "run", *flags]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
            try:
                script.await_hanging(4)
                process.send_signal(signal.SIGINT)
                errors = process.communicate(timeout=120)[1]
            finally:
                script.release.set()
    assert (process.returncode, "Traceback" in errors) == (1, False)
    metrics = roomwalk.Run(tmp_path / "r").metrics
    assert (metrics.episodes, metrics.absent) == (3, 21)


@pytest.mark.parametrize(("concurrency", "hanging", "ended"), [(1, 0, 1), (4, 4, 3)])
def test_ctrl_c_while_a_record_is_stored_keeps_it_and_those_behind_it(
    tmp_path, monkeypatch, concurrency, hanging, ended
):
    script, add = HangsAfter(3), RunWriter.add

    def press_and_add(writer, record):
        if not writer.outcomes:
            script.await_hanging(hanging)
            signal.raise_signal(signal.SIGINT)
        add(writer, record)

    monkeypatch.setattr(RunWriter, "add", press_and_add)
    with ScriptedServer(script) as server:
        try:
            with pytest.raises(KeyboardInterrupt):
                roomwalk.run(
                    agent="navgpt", **server.arguments, concurrency=concurrency, out=tmp_path / "r"
                )
        finally:
            script.release.set()
    assert roomwalk.Run(tmp_path / "r").metrics.episodes == ended


def test_the_first_press_is_held_and_the_second_is_not():
    survived = []

    def press_twice():
        with holding_ctrl_c():
            for press in (1, 2):
                signal.raise_signal(signal.SIGINT)
                survived.append(press)

    with pytest.raises(KeyboardInterrupt):
        press_twice()
    assert survived == [1]


def test_a_run_works_outside_the_main_thread(tmp_path):
    with ThreadPoolExecutor(1) as pool:
        run = pool.submit(roomwalk.run, agent="stay", limit=3, concurrency=2, out=tmp_path / "r")
        assert run.result().metrics.episodes == 3
