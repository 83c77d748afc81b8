"""What this checkout costs, against a release measured in the same run.

    git worktree add ../release 481952b
    python -m benchmarks.against_release ../release install run go perceive serve \\
        --data R2R --tour TOUR

`run` needs --data, a folder of R2R. `go`, `perceive` and `serve` need --tour, a real tour of about
20 photos. Each job is the real command in a new process, on one thread, with an empty roomwalk
cache and the models already on disk. Times are CPU seconds. The exit status is 1 if a target is
missed.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path
from typing import NamedTuple

import httpx2
import psutil

import roomwalk

HERE = Path(__file__).resolve().parents[1]
SERVED_PLACES = 5000
SERVED_COMMANDS = ("Go to the bathroom.", "Find the washing machine.", "Find the white freezer.")
ONE_THREAD = dict.fromkeys(
    ["OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "RAYON_NUM_THREADS"], "1"
)


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    """The most memory that it held."""


class Bench:
    def __init__(self, flags, scratch):
        self.flags, self.scratch = flags, scratch
        self.checkouts = {"release": flags.release.resolve(), "now": HERE}
        self.perceived = cache(self._perceive)

    def start(self, version, *arguments, **options):
        environment = os.environ | ONE_THREAD
        environment["PYTHONPATH"] = str(self.checkouts[version] / "src")
        environment["ROOMWALK_CACHE"] = tempfile.mkdtemp(dir=self.scratch)
        command = [sys.executable, "-m", "roomwalk", *map(str, arguments)]
        return subprocess.Popen(command, env=environment, cwd=self.scratch, text=True, **options)

    def measure(self, version, *arguments):
        process = self.start(version, *arguments, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit(f"roomwalk {arguments[0]} failed ({version}):\n{output}")
        # macOS counts bytes, and Linux kilobytes.
        peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        return Cost(usage.ru_utime + usage.ru_stime, peak / 1e6)

    def _perceive(self, version):
        """The folder that this version makes of the tour, and what that cost."""
        if not self.flags.tour:
            sys.exit("This job needs --tour.")
        folder = self.scratch / f"perceived-{version}"
        return folder, self.measure(version, "perceive", self.flags.tour.resolve(), "--out", folder)

    def building(self, version):
        return (self.flags.perceived or self.perceived(version)[0]).resolve()


def report(job, release, now, target, most_megabytes=None):
    ratio = now.seconds / release.seconds
    is_met = ratio <= target and now.megabytes <= (most_megabytes or now.megabytes)
    print(
        f"{job}: {now.seconds:.1f} s and {now.megabytes:,.0f} MB, against {release.seconds:.1f} s "
        f"and {release.megabytes:,.0f} MB. That is {ratio:.2f} times; the target of {target} is "
        f"{'met' if is_met else 'MISSED'}.",
        flush=True,
    )
    return is_met


def megabytes_installed(checkout, venv):
    subprocess.run([sys.executable, "-m", "venv", venv], check=True)
    pip = [venv / "bin/python", "-m", "pip", "--disable-pip-version-check", "--quiet"]
    subprocess.run([*pip, "install", checkout], env=os.environ | {"PYTHONPATH": ""}, check=True)
    size = sum(path.lstat().st_size for path in venv.rglob("*") if not path.is_dir())
    shutil.rmtree(venv)
    return size / 1e6


def install(bench):
    size = megabytes_installed(HERE, bench.scratch / "venv")
    against = ""
    if bench.flags.install_release:
        release = megabytes_installed(bench.checkouts["release"], bench.scratch / "venv")
        against = f", against {release:,.0f} MB"
    verdict = "met" if size <= 550 else "MISSED"
    print(f"The base install's venv: {size:,.0f} MB{against}. The target of 550 is {verdict}.")
    return size <= 550


def run(bench):
    flags, costs, paths = bench.flags, [], []
    if not flags.data:
        sys.exit("This job needs --data.")
    for version in bench.checkouts:
        out = bench.scratch / f"run-{version}"
        chosen = ("--data", flags.data.resolve(), "--split", flags.split, "--map", flags.map)
        costs.append(bench.measure(version, "run", *chosen, "--out", out))
        paths.append({record.instr_id: record.path for record in roomwalk.Run(out).episodes()})
    same = sum(path == paths[0][name] for name, path in paths[1].items())
    print(f"{same:,} of {len(paths[0]):,} paths are the same.")
    return report(f"run on {flags.split}, with its report", *costs, 0.5)


def go(bench):
    costs = []
    for version in bench.checkouts:
        out, data = bench.scratch / f"go-{version}", bench.building(version)
        costs.append(
            bench.measure(version, "go", bench.flags.command, "--data", data, "--out", out)
        )
        (record,) = roomwalk.Run(out).episodes()
        print(f"{version}: {record.end} at {record.path[-1]}")
    return report("go", *costs, 0.2, most_megabytes=600)


def perceive(bench):
    costs = []
    for version in bench.checkouts:
        folder, cost = bench.perceived(version)
        (stored,) = folder.glob("buildings/*.json")
        photos = len(json.loads(stored.read_bytes())["viewpoints"])
        costs.append(cost._replace(seconds=cost.seconds / photos))
    return report(f"perceive, for each of {photos} photos", *costs, 0.6)


def enlarged(source, folder):
    """Copies of a perceived building, joined in a chain. They share its pictures and vectors."""
    shutil.copytree(source, folder, copy_function=shutil.copyfile)
    (stored,) = folder.glob("buildings/*.json")
    building = json.loads(stored.read_bytes())
    places = building["viewpoints"]
    copies, first = range(SERVED_PLACES // len(places)), next(iter(places))
    building["viewpoints"] = {
        f"{name}_{copy}": place
        | {"links": {f"{end}_{copy}": link for end, link in place["links"].items()}}
        for copy in copies
        for name, place in places.items()
    }
    link = next(iter(places[first]["links"].values()))
    for copy in copies[1:]:
        before, after = f"{first}_{copy - 1}", f"{first}_{copy}"
        building["viewpoints"][before]["links"][after] = link | {"heading": 0.0}
        building["viewpoints"][after]["links"][before] = link | {"heading": 180.0}
    stored.write_text(json.dumps(building))
    for path in folder.glob("ob*/*.json"):
        texts = json.loads(path.read_bytes())
        copied = {f"{name}_{copy}": text for copy in copies for name, text in texts.items()}
        path.write_text(json.dumps(copied))
    return len(building["viewpoints"])


def answer_cost(server, address, data):
    """The mean over a room, a listed thing, and a thing that needs the picture's text encoder."""
    (stored,) = data.glob("buildings/*.json")
    start = next(iter(json.loads(stored.read_bytes())["viewpoints"]))
    before = sum(server.cpu_times()[:2])
    for command in SERVED_COMMANDS:
        walk = {"instruction": command, "building": stored.stem, "start": start}
        reply = httpx2.post(f"{address}/v1/walks", json=walk, timeout=600, trust_env=False)
        reply.raise_for_status()
    seconds = (sum(server.cpu_times()[:2]) - before) / len(SERVED_COMMANDS)
    return Cost(seconds, server.memory_info().rss / 1e6)


def serve(bench):
    costs, answers = [], []
    for version in bench.checkouts:
        data = bench.scratch / f"large-{version}"
        places = enlarged(bench.building(version), data)
        arguments = ("serve", "--data", data, "--port", 0)
        with bench.start(version, *arguments, stdout=subprocess.PIPE) as server:
            try:
                if not (line := next((line for line in server.stdout if "http://" in line), "")):
                    sys.exit(f"roomwalk serve failed ({version}).")
                process = psutil.Process(server.pid)
                costs.append(Cost(sum(process.cpu_times()[:2]), process.memory_info().rss / 1e6))
                answers.append(answer_cost(process, re.search(r"http://[^/]+", line)[0], data))
            finally:
                server.terminate()
    is_ready_soon = report(f"serve, until it is ready on {places:,} places", *costs, 0.2)
    return report("serve, for an answer there", *answers, 0.1) and is_ready_soon


JOBS = {job.__name__: job for job in (install, run, go, perceive, serve)}


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("release", type=Path, help="a checkout of the release")
    parser.add_argument("jobs", nargs="+", choices=JOBS)
    parser.add_argument("--data", type=Path)
    parser.add_argument("--split", default="val_unseen")
    parser.add_argument("--map", default="unknown")
    parser.add_argument("--tour", type=Path)
    parser.add_argument(
        "--perceived", type=Path, help="for go and serve: the release's output, in place of --tour"
    )
    parser.add_argument("--command", default="Go to the kitchen.")
    parser.add_argument(
        "--install-release",
        action="store_true",
        help="also install the release, which takes gigabytes",
    )
    flags = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(flags, Path(scratch))
        met = [JOBS[name](bench) for name in flags.jobs]
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
