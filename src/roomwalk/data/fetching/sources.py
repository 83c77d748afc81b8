"""The public homes of the data, its terms, and what the published copy holds."""

from dataclasses import dataclass
from urllib.parse import urlsplit

from roomwalk.errors import InputError

TERMS = """\
R2R's instructions and graphs, and NavGPT's text observations, derive from Matterport3D.
The Matterport3D Terms of Use apply to them:

    http://kaldir.vc.in.tum.de/matterport/MP_TOS.pdf

In short, and not in their place: use the data only for non-commercial academic work, pass the
terms on with anything made from it, and do not try to identify the homes or their owners."""

_DROPBOX = "https://www.dropbox.com"
_GRAPHS = (
    "https://raw.githubusercontent.com/peteanderson80/Matterport3DSimulator/"
    "589d091b111333f9e9f9d6cfd021b2eb68435925/connectivity"
)
_SPLIT_LINKS = {
    "train": "hh5qec8o5urcztn",
    "val_seen": "8ye4gqce7v8yzdm",
    "val_unseen": "p6hlckr70a07wka",
    "test": "w4pnbwqamwzdwd1",
}

PUBLISHED_EPISODES = {"train": 14039, "val_seen": 1021, "val_unseen": 2349, "test": 4173}
PUBLISHED_GRAPHS = "56b80379d33033f0"
"""The `fingerprint` of the 90 connectivity files, in order of name."""


@dataclass(frozen=True)
class Source:
    name: str
    """Its path in a mirror and, but for the archive, in a data folder."""
    home: str

    def url(self, mirror: str | None) -> str:
        return f"{mirror.rstrip('/')}/{self.name}" if mirror else self.home


ANNOTATIONS = [
    Source(f"annotations/R2R_{split}.json", f"{_DROPBOX}/s/{link}/R2R_{split}.json?dl=1")
    for split, link in _SPLIT_LINKS.items()
]
SCAN_LIST = Source("connectivity/scans.txt", f"{_GRAPHS}/scans.txt")
OBSERVATIONS = Source("navgpt.zip", f"{_DROPBOX}/sh/i8ng3iq5kpa68nu/AAB53bvCFY_ihYx1mkLlOB-ea?dl=1")


def graph_source(scan: str) -> Source:
    file = f"{scan}_connectivity.json"
    return Source(f"connectivity/{file}", f"{_GRAPHS}/{file}")


def check_mirror(mirror: str) -> None:
    """The address is not quoted back, since it may hold a password."""
    try:
        parts = urlsplit(mirror)
        is_plain = parts.port != 0 and not (parts.username or parts.query or parts.fragment)
        is_web = parts.scheme in ("http", "https") and bool(parts.hostname)
    except ValueError:
        is_plain = is_web = False
    if not (
        is_plain and is_web and mirror.isascii() and mirror.isprintable() and " " not in mirror
    ):
        raise InputError(
            "--mirror is no plain web address. Give http(s)://HOST/FOLDER, with no password, "
            "query or space. For a file on this machine, use --archive."
        )
