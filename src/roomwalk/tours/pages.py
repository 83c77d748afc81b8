"""A page, a script or a JSON file, together with the files that it loads."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from roomwalk.data.formats.fields import key_of
from roomwalk.data.formats.files import parse_json, read_text
from roomwalk.errors import InputError
from roomwalk.tours.entries import containers_in, parse_html
from roomwalk.tours.scripts import Scripts, is_javascript
from roomwalk.tours.site import MOST_BYTES, Site

PAGE_SUFFIXES = (".html", ".htm", ".php", ".vue", ".svelte", ".astro", ".ejs")
SCRIPT_SUFFIXES = (".js", ".mjs", ".jsx", ".ts", ".tsx")
LIBRARY_BYTES = 40_000

_MOST_FILES = 200
_TOUR_WORDS = re.compile(r"(?i)panorama|cubeMap|multiRes|hotspots|nodeId|startscene")
_LIBRARY_NAME = re.compile(
    r"(?i)pannellum|marzipano|photo-sphere|three|jquery|bootstrap|^tour\.js|\.min\."
)
_WRITTEN_LINK = re.compile(r"""(sceneId|nodeId|target)"?: ?["']\w""")
# What Pano2VR and 3DVista export beside a tour: players, skins, and a second copy for phones.
_PLAYER_NAME = re.compile(r"pano2vr_|tdvplayer|^script_mobile\.js")
_PLAYER_CODE = re.compile(r"function pano2vrSkin|sourceMappingURL=script_v\d")


class Document:
    def __init__(self, entry: Site) -> None:
        """Only files inside the site's root are read."""
        self.entry = entry
        self.scripts = Scripts()
        self.texts: dict[Path, str] = {}
        self.library_headers: list[str] = []
        self.xml_files: list[Path] = []
        self.problems: list[InputError] = []
        """Why a file that the entry names could not be read."""
        self._values: list[tuple[Path, object]] = []
        self._pages: dict[Path, Path | None] = {}
        try:
            self._read(entry.file, None)
            self._values += self.scripts.evaluate(_TOUR_WORDS)
        except RecursionError:
            raise InputError(
                f"{entry.file}: nests too deeply to be read. Save the tour as JSON."
            ) from None

    def site(self, file: Path) -> Site:
        return replace(self.entry, file=file, page=self._pages.get(file))

    def search(self, pattern: str) -> str | None:
        """The file and line of the first match, in any letter case."""
        for file, text in self.texts.items():
            if match := re.search(pattern, text, re.IGNORECASE):
                line = text.count("\n", 0, match.start()) + 1
                return f"{file}, line {line}"
        return None

    @cached_property
    def containers(self) -> list[tuple[Path, Any]]:
        """Every object and array once, each before those inside it."""
        seen: set[int] = set()
        return [
            (file, found) for file, value in self._values for found in containers_in(value, seen)
        ]

    def _read(self, file: Path, page: Path | None) -> None:
        suffix, is_entry = file.suffix.lower(), file == self.entry.file
        if file in self._pages or len(self._pages) >= _MOST_FILES:
            return
        self._pages[file] = page = file if suffix in PAGE_SUFFIXES else page
        if suffix == ".xml":
            self.xml_files.append(file)
        if suffix == ".xml" or file.stat().st_size > MOST_BYTES:
            return
        try:
            # A browser shows a page that has a stray byte in it.
            text = read_text(file, "strict" if suffix == ".json" else "replace")
            if _is_player(file, text) or (_is_library(file, text) and not is_entry):
                self.library_headers.append(text[:500])
                return
            self.texts[file] = text
            if suffix in PAGE_SUFFIXES:
                named = list(self._read_page(file, text))
            elif suffix in SCRIPT_SUFFIXES:
                named = list(self._read_script(file, text))
            else:
                named = self._read_json(file, text)
        except InputError as error:
            self.problems.append(error)
            self.texts.pop(file, None)
            return
        for other in filter(None, named):
            self._read(other, page)

    def _find(self, file: Path, url: str, suffixes: tuple[str, ...]) -> Path | None:
        path = re.split(r"[?#]", url)[0].lower()
        if len(url) > 300 or not path.endswith(suffixes):
            return None
        return Site(file, self.entry.root or file.parent, self._pages[file]).existing(url)

    def _read_page(self, file: Path, text: str) -> Iterator[Path | None]:
        for element in parse_html(text).iter("script", "iframe", "a"):
            url = element.get("src") or element.get("href") or ""
            if element.tag != "script":
                self._read_viewer_address(file, url)
                if element.tag == "iframe":
                    yield self._find(file, re.split("[?#]", url)[0], PAGE_SUFFIXES)
            elif url and "//" not in url:
                yield self._find(file, url, SCRIPT_SUFFIXES)
            elif code := element.text:
                code = f"({code})" if "json" in (element.get("type") or "") else code
                yield from self._read_script(file, code, element.sourceline or 1)

    def _read_viewer_address(self, page: Path, url: str) -> None:
        """Pannellum's own page takes settings in its address, and they outrank its config's."""
        settings = {key: unquote(value) for key, value in re.findall(r"[#?&](\w+)=([^&]*)", url)}
        if "panorama" in settings:
            self._values.append((page, settings))
        elif config := self._find(page, settings.get("config", ""), (".json",)):
            self._read(config, page)
            for file, value in self._values:
                if file == config and isinstance(value, dict) and settings.get("title"):
                    titles = [key for key in value if key_of(key) == "title"] or ["title"]
                    value.update(dict.fromkeys(titles, settings["title"]))

    def _read_json(self, file: Path, text: str) -> list[Path | None]:
        try:
            self._values.append((file, parse_json(file, text)))
        except InputError:
            # People paste a script's object into a .json file, comments and all.
            if not text.strip() or not is_javascript(f"({text}\n)"):
                raise
            return list(self._read_script(file, f"({text}\n)"))
        return []

    def _read_script(self, file: Path, code: str, first_line: int = 1) -> Iterator[Path | None]:
        for url, is_import in dict.fromkeys(self.scripts.add(file, code, first_line)):
            # An import may leave out its suffix.
            is_own_module = is_import and url.startswith((".", "@/"))
            for suffix in ("", *SCRIPT_SUFFIXES) if is_own_module else ("",):
                if "//" not in url:
                    yield self._find(file, url + suffix, (*SCRIPT_SUFFIXES, ".json", ".xml"))


def _is_library(file: Path, text: str) -> bool:
    is_named_so = _LIBRARY_NAME.search(file.name) and len(text) > LIBRARY_BYTES
    return bool(is_named_so) and not _WRITTEN_LINK.search(text)


def _is_player(file: Path, text: str) -> bool:
    is_script = file.suffix.lower() in SCRIPT_SUFFIXES
    return is_script and bool(_PLAYER_NAME.search(file.name) or _PLAYER_CODE.search(text))
