"""Retake report.png from a run on the sample house.

roomwalk run --data sample --out runs/sample
python docs/images/take_screenshot.py runs/sample [--episode ID] [--step N]
"""

import argparse
import io
import shutil
from pathlib import Path
from urllib.parse import urlencode

from PIL import Image
from playwright.sync_api import sync_playwright

import roomwalk

parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
parser.add_argument("run", type=roomwalk.Run)
parser.add_argument("--episode", help="by default the first success")
parser.add_argument("--step", type=int, default=3)
arguments = parser.parse_args()

run = arguments.run
successes = (each.instr_id for each in run.episodes() if each.metrics and each.metrics.sr)
episode = arguments.episode or min(successes, default=next(run.episodes()).instr_id)
address = roomwalk.write_report(run).resolve().as_uri()

with sync_playwright() as driver:
    browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
    page = browser.new_page(viewport={"width": 1180, "height": 600}, device_scale_factor=1.5)
    page.goto(f"{address}#{urlencode({'episode': episode, 'step': arguments.step})}")
    page.wait_for_selector(".map")
    picture = Image.open(io.BytesIO(page.screenshot(full_page=True))).convert("RGB")

# A palette makes the file a third of the size.
picture.quantize(256).save(Path(__file__).with_name("report.png"), optimize=True)
