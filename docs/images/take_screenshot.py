"""Retake report.png, walk.png and step.png from a run on the sample house.

roomwalk run --data sample --out runs/sample
python docs/images/take_screenshot.py runs/sample [--episode ID] [--step N]
"""

import argparse
import io
import shutil
import tempfile
from pathlib import Path
from urllib.parse import urlencode

from PIL import Image
from playwright.sync_api import sync_playwright

import roomwalk

parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
parser.add_argument("run", type=roomwalk.Run)
parser.add_argument("--episode", default="112_0")
parser.add_argument("--step", type=int, default=3)
arguments = parser.parse_args()

run, episode = arguments.run, arguments.episode
address = roomwalk.write_report(run).resolve().as_uri()

with sync_playwright() as driver:
    browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
    page = browser.new_page(viewport={"width": 1180, "height": 600}, device_scale_factor=1.5)
    page.goto(f"{address}#{urlencode({'episode': episode, 'step': arguments.step})}")
    page.wait_for_selector(".map")
    picture = Image.open(io.BytesIO(page.screenshot(full_page=True))).convert("RGB")

pictures = {"report.png": picture}
with tempfile.TemporaryDirectory() as folder:
    for name, step in (("walk.png", None), ("step.png", arguments.step)):
        file = roomwalk.export(run, episode=episode, step=step, out=Path(folder, name))
        with Image.open(file) as figure:
            pictures[name] = figure.convert("RGB")

for name, picture in pictures.items():
    # A palette makes the file a third of the size.
    picture.quantize(256).save(Path(__file__).with_name(name), optimize=True)
