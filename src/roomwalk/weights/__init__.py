"""The weights that ship with roomwalk, and the safetensors layout that all its weights share."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from safetensors import SafetensorError, safe_open

from roomwalk.errors import InputError, first_line
from roomwalk.storage import replacing, require_version
from roomwalk.world.episode import Episode

if TYPE_CHECKING:
    from torch import Tensor

SHIPPED = Path(__file__).parent

_NOTICE = (
    "The terms of the training data apply to these weights. For Room-to-Room, which derives from "
    "Matterport3D, those are the Matterport3D Terms of Use (non-commercial academic use): "
    "http://kaldir.vc.in.tum.de/matterport/MP_TOS.pdf"
)


def provenance(episodes: Sequence[Episode]) -> dict[str, Any]:
    """What a weight file should say about the data that it learned from."""
    buildings = sorted({episode.scan for episode in episodes})
    return {"instructions": len(episodes), "buildings": buildings, "notice": _NOTICE}


def write_weights(
    path: Path, kind: str, version: int, tensors: "Mapping[str, Tensor]", about: Mapping[str, Any]
) -> None:
    from safetensors.torch import save

    header = {"roomwalk": json.dumps({"kind": kind, "format_version": version, **about})}
    with replacing(path) as scratch:
        scratch.write_bytes(save({key: each.contiguous() for key, each in tensors.items()}, header))


def read_about(path: Path, kind: str, version: int) -> dict[str, Any]:
    """A weight file's metadata, read without torch."""
    try:
        with safe_open(path, framework="numpy") as file:
            about = json.loads((file.metadata() or {}).get("roomwalk", "{}"))
    except (OSError, SafetensorError, ValueError) as error:
        raise InputError(
            f"{path}: cannot be read as safetensors ({first_line(error)}). "
            "Check the path, or train it again."
        ) from None
    if not isinstance(about, dict) or about.get("kind") != kind:
        raise InputError(
            f"{path}: is not a {kind}. Give a file that `roomwalk train` wrote for one."
        )
    require_version(path, about.get("format_version"), version)
    return about


def read_weights(path: Path, kind: str, version: int) -> "tuple[dict[str, Tensor], dict[str, Any]]":
    from safetensors.torch import load_file

    about = read_about(path, kind, version)
    return load_file(path), about
