"""The weights that ship with roomwalk, and the safetensors layout that all its weights share."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import load_file, save

from roomwalk.errors import InputError, first_line
from roomwalk.storage import fingerprint, replacing, require_version
from roomwalk.world.episode import Episode

SHIPPED = Path(__file__).parent

_NOTICE = (
    "The terms of the training data apply to these weights. For Room-to-Room, which derives from "
    "Matterport3D, those are the Matterport3D Terms of Use (non-commercial academic use): "
    "http://kaldir.vc.in.tum.de/matterport/MP_TOS.pdf"
)


def provenance(episodes: Sequence[Episode]) -> dict[str, Any]:
    """What a weight file should say about the data that it learned from."""
    return {
        "instructions": len(episodes),
        "buildings": sorted({episode.scan for episode in episodes}),
        "routes": sorted({_route_key(episode) for episode in episodes}),
        "notice": _NOTICE,
    }


def count_learned(path: Path, episodes: Sequence[Episode]) -> int:
    """How many of the episodes follow a path that these weights were trained on."""
    with rebuilding(path):
        routes = set(_metadata(path).get("routes", ()))
    return sum(_route_key(episode) in routes for episode in episodes)


def learned_buildings(path: Path) -> set[str]:
    with rebuilding(path):
        return set(_metadata(path).get("buildings", ()))


def _route_key(episode: Episode) -> str:
    """A hash, so that the weights give away none of the data."""
    return fingerprint(*episode.route)[:10]


def write_weights(
    path: Path,
    kind: str,
    version: int,
    tensors: Mapping[str, NDArray[Any]],
    about: Mapping[str, Any],
) -> None:
    header = {"roomwalk": json.dumps({"kind": kind, "format_version": version, **about})}
    contiguous = {name: np.asarray(values, order="C") for name, values in tensors.items()}
    with replacing(path) as scratch:
        scratch.write_bytes(save(contiguous, header))


def read_weights(
    path: Path, kind: str, version: int
) -> tuple[dict[str, NDArray[np.float32]], dict[str, Any]]:
    """The arrays, as float32, and what `write_weights` was told about them."""
    about = _metadata(path)
    if about.get("kind") != kind:
        raise InputError(
            f"{path}: is not a {kind}. Give a file that `roomwalk train` wrote for one."
        )
    require_version(path, about.get("format_version"), version)
    with rebuilding(path):
        stored = load_file(path)
    return {name: values.astype(np.float32, copy=False) for name, values in stored.items()}, about


@contextmanager
def rebuilding(path: Path) -> Iterator[None]:
    """Wrap the code that makes a model of what `read_weights` gave: damage becomes one line."""
    try:
        yield
    except (LookupError, AttributeError, TypeError, ValueError, SafetensorError) as error:
        raise InputError(
            f"{path}: is damaged ({type(error).__name__}: {first_line(error)}). Train it again."
        ) from None


def _metadata(path: Path) -> dict[str, Any]:
    try:
        with safe_open(path, framework="numpy") as file:
            about = json.loads((file.metadata() or {}).get("roomwalk", "{}"))
    except (OSError, SafetensorError, ValueError) as error:
        raise InputError(
            f"{path}: cannot be read as safetensors ({first_line(error)}). "
            "Check the path, or train it again."
        ) from None
    return about if isinstance(about, dict) else {}
