"""The size of a full run's report, and how soon it can be used. It measures no navigation.

    python -m benchmarks.report_size --data $ROOMWALK_DATA [--run DIR]

A scripted server walks `navgpt` along the reference paths of val_unseen. A run that is already
in --run is used as it is. Exits with status 1 if the page is too large or too slow.
"""

import argparse
import shutil
import statistics
import sys
import time
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

import roomwalk
from roomwalk.data.folder import DataFolder
from tests.scripted_server import ScriptedServer, reference_walker

MOST_MEGABYTES, MOST_SECONDS = 25, 3
TRIES = 3


def reference_run(data: str, folder: Path) -> roomwalk.Run:
    if (folder / "metrics.json").exists():
        return roomwalk.Run(folder)
    script = reference_walker(DataFolder(data).split("val_unseen"))
    with ScriptedServer(script, keep_requests=False) as server:
        return roomwalk.run(data=data, agent="navgpt", out=folder, **server.arguments)


def seconds_to_use(page: Page, report: Path) -> list[float]:
    """From opening the file to the overview, then to the list, then to an episode's map."""
    started, reached = time.perf_counter(), []
    page.goto(report.resolve().as_uri())
    for awaited, link in ((".figure", ".tabs a >> nth=1"), (".list", ".list a"), (".map", None)):
        page.locator(awaited).first.wait_for()
        reached.append(time.perf_counter() - started)
        if link:
            page.locator(link).first.click()
    return reached


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", required=True)
    parser.add_argument("--run", type=Path, default=Path("runs/report-size"))
    arguments = parser.parse_args()
    run = reference_run(arguments.data, arguments.run)
    started = time.process_time()
    report = roomwalk.write_report(run, data=arguments.data)
    writing = time.process_time() - started
    prompts = sum(len(step.prompt.encode()) for each in run.episodes() for step in each.steps)
    megabytes = report.stat().st_size / 1e6
    print(f"{run.config.episodes:,} episodes, {prompts / 1e6:.1f} MB of prompts")
    print(f"report.html: {megabytes:.1f} MB, written in {writing:.1f} s of CPU")
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        tries = []
        for _ in range(TRIES):
            with browser.new_context() as context:
                tries.append(seconds_to_use(context.new_page(), report))
    overview, listed, episode = map(statistics.median, zip(*tries, strict=True))
    print(f"After opening: overview {overview:.2f} s, list {listed:.2f} s, episode {episode:.2f} s")
    sys.exit(megabytes > MOST_MEGABYTES or episode > MOST_SECONDS)


if __name__ == "__main__":
    main()
