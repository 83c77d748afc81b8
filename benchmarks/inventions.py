"""Contact sheets of 104 views with their captions, from which to count what a preset invents.

    python benchmarks/inventions.py BUILT fast|small OUT

BUILT is the folder that goals.py wrote. Of `small`, only the captioner is run, on its level views.
"""

import sys
import time
from pathlib import Path
from textwrap import fill

from PIL import Image, ImageDraw, ImageFont

from roomwalk.data.folder import DataFolder
from roomwalk.perception.fast import CAMERAS
from roomwalk.perception.settings import PerceptionSettings
from roomwalk.perception.tina.captions import tidy_caption
from roomwalk.perception.tina.models import TinaModels
from roomwalk.tours.camera import cameras_around
from roomwalk.tours.sphere import cut_view, read_sphere

# Places by their order in the tour.
PLACES = {
    "domus": (0, 1, 2, 3),
    "home": (1, 13),
    "casemate": (1, 7),
    "polytech": (2, 6),
    "hacksburg": (5, 12, 16),
}
SIDE, CELL = 300, 380


def main(built: Path, preset: str, out: Path) -> None:
    settings = PerceptionSettings.parse({"preset": "small"})
    models, font = TinaModels(settings), ImageFont.load_default(15)
    level = [camera for camera in cameras_around(settings.view_size) if camera.elevation == 0]
    out.mkdir(parents=True, exist_ok=True)
    for tour, numbers in PLACES.items():
        folder = DataFolder(built / tour)
        scenes = list(folder.building(folder.scans()[0]).scenes.values())
        for number in numbers:
            scene, started = scenes[number], time.process_time()
            assert scene.pictures
            sphere, cameras = read_sphere(scene.pictures), CAMERAS if preset == "fast" else level
            views = [cut_view(sphere, scene.pictures.rotation, camera) for camera in cameras]
            captions = [sector.caption.partition('Marked "')[0] for sector in scene.sectors]
            if preset == "small":
                written = models.captioner.caption(views, settings.caption_tokens)
                captions = list(map(tidy_caption, written))
            sheet = Image.new("RGB", (4 * SIDE, 2 * CELL), "white")
            for at, (view, caption) in enumerate(zip(views, captions, strict=True)):
                x, y = at % 4 * SIDE, at // 4 * CELL
                sheet.paste(Image.fromarray(view).resize((SIDE - 4, SIDE - 4)), (x, y))
                ImageDraw.Draw(sheet).text((x, y + SIDE), fill(caption, 38), "black", font)
            sheet.save(out / f"{preset}-{tour}-{number}.png")
            print(tour, number, f"{time.process_time() - started:.0f} s", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], Path(sys.argv[3]))
