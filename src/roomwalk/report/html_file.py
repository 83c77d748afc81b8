"""A page that is one file, and needs no server and no network.

Its data is in gzipped blocks, which the browser unpacks as it needs them (assets/blocks.js).
"""

import base64
import gzip
import hashlib
import html
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from string import Template
from typing import TextIO

from pydantic_core import to_json

from roomwalk.report.maps import BuildingMaps

HTML_SUFFIXES = (".html", ".htm")

_ASSETS = Path(__file__).parent / "assets"
_GZIP_LEVEL = 3  # Half the time of level 6, for a page a quarter larger.


class HtmlFile:
    def __init__(self, file: TextIO) -> None:
        self._file = file

    def add_block(self, name: str, content: str) -> None:
        """Base64 has no `<`, so no text in `content` can close the element."""
        packed = base64.b64encode(gzip.compress(content.encode(), _GZIP_LEVEL, mtime=0)).decode()
        self._file.write(f'<script type="application/gzip" id="{name}">{packed}</script>\n')

    def add_maps(self, maps: BuildingMaps) -> dict[str, int]:
        """Returns each building's number, since its name may not be fit for an attribute."""
        for number, plan in enumerate(maps.plans.values()):
            self.add_block(f"plan-{number}", plan.model_dump_json(exclude_none=True))
        return {scan: number for number, scan in enumerate(maps.plans)}


@contextmanager
def writing_html(path: Path, title: str, scripts: Sequence[str]) -> Iterator[HtmlFile]:
    """The `scripts` become one, so each may use what those before it define."""
    script = "\n".join(_asset(f"{name}.js") for name in scripts)
    values = {
        "title": html.escape(title.encode(errors="replace").decode()),
        "style": _asset("page.css"),
        "script": script,
        "script_hash": base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    }
    opening, closing = _asset("page.html").split("<!-- data -->\n")
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.write(Template(opening).substitute(values))
        yield HtmlFile(file)
        file.write(Template(closing).substitute(values))


def as_json(value: object) -> str:
    return to_json(value, inf_nan_mode="null").decode()


def _asset(name: str) -> str:
    return (_ASSETS / name).read_text(encoding="utf-8")
