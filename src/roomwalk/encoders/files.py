"""A pretrained model's files, and its weights read straight from the disk."""

import json
import math
import mmap
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic_core import from_json

from roomwalk.arrays import Floats
from roomwalk.errors import InputError, first_line


def model_file(model: str, name: str) -> Path:
    """A file of a model, which is a folder or a name on the Hugging Face hub.

    The network is used only if the file is not in the hub's cache.
    """
    if Path(model).is_dir():
        if not (path := Path(model, name)).is_file():
            raise InputError(f"{model}: has no {name}. Give the folder of a whole model.")
        return path
    return _cached_file(model, name) or _download(model, name)


def _cached_file(model: str, name: str) -> Path | None:
    """Follows the cache's documented layout, as importing the hub's client takes 0.2 s."""
    from huggingface_hub.constants import HF_HUB_CACHE

    folder = Path(HF_HUB_CACHE, f"models--{model.replace('/', '--')}")
    if not (branch := folder / "refs" / "main").is_file():
        return None
    path = folder / "snapshots" / branch.read_text().strip() / name
    return path if path.is_file() else None


def _download(model: str, name: str) -> Path:
    import httpx2
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(model, name))
    except (OSError, ValueError, RuntimeError, httpx2.HTTPError) as error:
        raise InputError(
            f"The model {model!r} could not be downloaded ({first_line(error)}). Check the "
            "network, or copy the Hugging Face cache from a machine that has the model."
        ) from None


def damaged(path: Path) -> InputError:
    return InputError(f"{path}: is damaged. Delete it, and it will be downloaded again.")


def read_json(path: Path) -> Any:
    try:
        return from_json(path.read_bytes(), cache_strings=False)
    except ValueError:
        raise damaged(path) from None


class MappedWeights:
    """The float32 tensors of a safetensors file.

    The file is mapped, so only what is used is read. The safetensors library would copy each
    tensor, and keep both. Without `keep`, a tensor leaves the process's memory with its array.
    """

    def __init__(self, path: Path, prefix: str = "", keep: bool = True) -> None:
        self._path, self._prefix = path, prefix
        size = path.stat().st_size
        try:
            with path.open("rb") as file:
                header_size = int.from_bytes(file.read(8), "little")
                self._entries = json.loads(file.read(min(header_size, size)))
        except ValueError:
            raise damaged(path) from None
        self._entries.pop("__metadata__", None)
        self._data_start = 8 + header_size
        data_size = max(entry["data_offsets"][1] for entry in self._entries.values())
        if self._data_start + data_size != size:
            raise damaged(path)
        self._kept = self._map() if keep else None

    def __getitem__(self, name: str) -> Floats:
        return self._tensor(name, self._kept or self._map())

    def rows(self, name: str, indices: NDArray[np.int_]) -> Floats:
        """A copy of some rows of a table, the rest of which never stays in memory."""
        return self._tensor(name, self._map())[indices]

    def _map(self) -> mmap.mmap:
        with self._path.open("rb") as file:
            return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)

    def _tensor(self, name: str, mapped: mmap.mmap) -> Floats:
        entry = self._entries.get(self._prefix + name)
        if entry is None or entry["dtype"] != "F32":
            raise InputError(
                f"{self._path}: has no float32 tensor {self._prefix + name!r}. "
                "Use the model as it was published."
            )
        start = self._data_start + entry["data_offsets"][0]
        values = np.frombuffer(mapped, np.float32, math.prod(entry["shape"]), start)
        return values.reshape(entry["shape"])
