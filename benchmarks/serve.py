"""How fast the server answers, and how well the scout navigates through it.

    python -m benchmarks.serve step crowd navigation --data R2R [--sample N]
    python -m benchmarks.serve page --data TOUR

The server is the real command, in its own process. Exits with status 1 if a target is missed.
"""

import argparse
import itertools
import re
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from statistics import median

import psutil

import roomwalk
from examples import http_client
from examples.http_client import Server, observe, walk
from roomwalk.data.folder import DataFolder
from roomwalk.evaluation.metrics import measure_episode
from roomwalk.evaluation.statistics import paired_difference, rate_interval
from roomwalk.world.episode import spread_sample

CLIENTS = 50
MOST_SR_LOST_TO_RUN, MOST_SR_LOST_TO_BLOCKED_MOVES = 1, 5
COMMANDS = ["Go to the kitchen.", "Find a chair.", "Go through the door ahead, and turn left."]


@contextmanager
def serving(*flags):
    command = [sys.executable, "-m", "roomwalk", "serve", "--port", "0", *flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield (
                re.search(r"http://[^/]+", process.stdout.readline())[0],
                psutil.Process(process.pid),
            )
        finally:
            process.terminate()


def sample_of(data, split, count):
    """As `run --sample` draws it: each episode with the record that the example client reads."""
    records = {record["instr_id"]: record for record in http_client.episodes_of(data, split)}
    chosen = spread_sample(DataFolder(data).split(split), count, 0)
    return [(episode, records[episode.instr_id]) for episode in chosen]


def start(server, instruction):
    return f"/v1/episodes/{server.call('POST', '/v1/episodes', {'instruction': instruction})['id']}"


def step(flags, url, process):
    """Each step is taken both ways in turn, so that both meet the same load."""
    navigator, server, here, there = roomwalk.load_agent(), Server(url), [], []
    cpu_here, cpu_there = 0.0, -sum(process.cpu_times()[:2])
    for episode, _ in sample_of(flags.data, "val_seen", 60):
        agent, address = navigator.start(episode.instruction), start(server, episode.instruction)
        place, heading = episode.start, episode.heading
        while True:
            seen = observe(flags.data, episode.scan, place, heading, one_camera=False)
            observation = roomwalk.Observation.from_dict(seen)
            started, cpu = time.perf_counter(), time.process_time()
            decision = agent.decide(observation)
            between, cpu_here = time.perf_counter(), cpu_here + time.process_time() - cpu
            reply = server.call("POST", f"{address}/steps", seen)
            there.append(1000 * (time.perf_counter() - between))
            here.append(1000 * (between - started))
            assert reply["route"] == list(decision.route)
            if decision.stop:
                break
            last, place = (place, *decision.route)[-2:]
            heading = http_client.ways_in(flags.data, episode.scan)[last][place][0]
    steps, here, there = len(here), median(here), median(there)
    print(
        f"A step, median of {steps}: {here:.1f} ms in process and {there:.1f} ms over HTTP, "
        f"{there / here:.2f} times or {there - here:.1f} ms more"
    )
    cpu_there += sum(process.cpu_times()[:2])
    cpu_here, cpu_there = 1000 * cpu_here / steps, 1000 * cpu_there / steps
    print(f"  mean CPU: {cpu_here:.1f} ms, and {cpu_there:.1f} ms in the server")
    return there <= max(2 * here, here + 5)


def crowd(flags, url, process):
    records = [record for _, record in sample_of(flags.data, "val_seen", 2 * CLIENTS)]

    def together(work, items):
        """Each client keeps one connection, and takes its share in turn."""

        def client(number):
            server = Server(url)
            return [work(server, item) for item in items[number::CLIENTS]]

        with ThreadPoolExecutor(CLIENTS) as pool:
            shares = list(pool.map(client, range(CLIENTS)))
        return [shares[index % CLIENTS][index // CLIENTS] for index in range(len(items))]

    server = Server(url)
    alone = [walk(server, flags.data, record) for record in records]
    crowded = together(lambda server, record: walk(server, flags.data, record), records)
    differing = sum(one != other for one, other in zip(alone, crowded, strict=True))
    print(f"{CLIENTS} clients at once: {differing} of {len(alone)} paths differ from one client's")

    def one_step(server, number):
        record = records[number % len(records)]
        record = record | {"instruction": f"{record['instruction']} {number}"}
        walk(server, flags.data, record, max_steps=1)

    megabytes = []
    for tenth in range(10):
        size = flags.episodes // 10
        together(one_step, range(tenth * size, (tenth + 1) * size))
        megabytes.append(process.memory_info().rss / 1e6)
    print(f"MB after each {size:,} one-step episodes:", *(f"{held:.0f}" for held in megabytes))
    return not differing and megabytes[-1] < 1.05 * megabytes[0]


def navigation(flags, url, _process):
    """Through the server the scout reads the command first, so a few paths differ from `run`'s."""
    chosen, data = sample_of(flags.data, flags.split, flags.sample), DataFolder(flags.data)
    episodes = [episode for episode, _ in chosen]
    with tempfile.TemporaryDirectory() as out:
        run = roomwalk.run(data=flags.data, split=flags.split, sample=flags.sample, out=out)
        by_id = {record.instr_id: record.path for record in run.episodes()}
    run_paths = [by_id[episode.instr_id] for episode in episodes]
    server, routes = Server(url), [episode.route for episode in episodes]

    def served(**world):
        return [walk(server, flags.data, record, **world) for _, record in chosen]

    def successes(paths):
        pairs = zip(episodes, paths, strict=True)
        return [measure_episode(data.graph(e.scan), e, path).sr for e, path in pairs]

    def report(title, paths, baseline=None):
        """Gives the points of SR that are lost against the baseline's paths."""
        won, before = successes(paths), successes(baseline or paths)
        low, high = rate_interval(won, routes)
        print(f"{title}: SR {sum(won) / len(won):.1f} ({low:.1f} to {high:.1f})")
        change = (sum(won) - sum(before)) / len(won)
        if baseline:
            interval = paired_difference(before, won, routes, 100).interval
            bounds = " ({:+.1f} to {:+.1f})".format(*interval) if interval else ""
            same = sum(path == other for path, other in zip(paths, baseline, strict=True))
            print(f"  change {change:+.1f}{bounds}; {same} paths are the same")
        return -change

    print(f"The scout (trained on R2R), {len(chosen)} episodes of {flags.split}, 95% intervals")
    report("Under run", run_paths)
    lost = report("Over HTTP, against run", plain := served(), run_paths)
    lost_blocked = report("One move in ten blocked, against HTTP", served(blocked=0.1), plain)
    report("One forward camera, against HTTP", served(one_camera=True), plain)
    return lost <= MOST_SR_LOST_TO_RUN and lost_blocked <= MOST_SR_LOST_TO_BLOCKED_MOVES


def page(_flags, url, _process):
    """From Enter until the page has a route to walk or an answer, by the browser's own clock."""
    from playwright.sync_api import sync_playwright

    timed = """(command) => new Promise((resolve) => {
      const started = performance.now();
      new MutationObserver(() => {
        const reply = document.querySelector("#moves li + li, .outcome:not(.waiting)");
        if (reply) resolve(performance.now() - started);
      }).observe(document.getElementById("story"), { childList: true, subtree: true });
      document.getElementById("command").value = command;
      document.getElementById("ask").requestSubmit();
    })"""
    times = []
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        for width, command in itertools.product((1280, 390), COMMANDS):
            tab = browser.new_page(
                viewport={"width": width, "height": 760}, reduced_motion="reduce"
            )
            tab.goto(url)
            tab.locator("#map svg").wait_for()
            tab.screenshot()  # Until the first photo is painted, a visitor would not type.
            times.append(tab.evaluate(timed, command))
            assert not tab.locator(".outcome.bad").count()
            tab.close()
    print(f"An answer, of {len(times)}: median {median(times):.0f} ms, longest {max(times):.0f} ms")
    return median(times) <= 1000


if __name__ == "__main__":
    benchmarks = {job.__name__: job for job in (step, crowd, navigation, page)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="+", choices=benchmarks)
    parser.add_argument("--data", required=True)
    parser.add_argument("--split", default="val_unseen", help="for navigation")
    parser.add_argument("--sample", type=int, default=300, help="for navigation")
    parser.add_argument("--episodes", type=int, default=10_000, help="for crowd")
    flags = parser.parse_args()
    with serving(*(["--data", flags.data] if "page" in flags.names else [])) as running:
        met = [benchmarks[name](flags, *running) for name in flags.names]
    sys.exit(not all(met))
