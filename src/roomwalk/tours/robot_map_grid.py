"""Occupancy grids, as ROS's map_server and Nav2 store them: a YAML file and a picture."""

import warnings
from pathlib import Path, PureWindowsPath
from typing import Annotated, Literal, Self

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from pydantic import BeforeValidator, Field, TypeAdapter, model_validator

from roomwalk.data.formats.fields import AnyKeyCase
from roomwalk.data.formats.files import checked, read_yaml
from roomwalk.data.limits import MOST_METRES
from roomwalk.errors import InputError, first_line
from roomwalk.numbers import Amount, Number
from roomwalk.world.robot import Grid, Pose

Cells = NDArray[np.uint8]

FREE, OCCUPIED, UNKNOWN = 254, 0, 205
"""The greys that map_saver writes."""
MOST_PIXELS = 80 * 10**6

Coordinate = Annotated[Number, Field(ge=-MOST_METRES, le=MOST_METRES)]
_Threshold = Annotated[Number, Field(ge=0, le=1)]
_EXPECTED = (
    "image, resolution, origin, negate, occupied_thresh and free_thresh, as map_saver writes"
)


class _MapFile(AnyKeyCase):
    image: str
    resolution: Annotated[Amount, Field(ge=0.005, le=1)]
    origin: Annotated[list[Coordinate], Field(min_length=3, max_length=3)]
    negate: bool
    occupied_thresh: _Threshold
    free_thresh: _Threshold
    mode: Annotated[
        Literal["trinary", "scale", "raw"], BeforeValidator(lambda mode: str(mode).lower())
    ] = "trinary"

    @model_validator(mode="after")
    def _has_thresholds_in_order(self) -> Self:
        if self.mode != "raw" and self.free_thresh > self.occupied_thresh:
            raise ValueError("free_thresh is above occupied_thresh")
        return self

    def cells_by_grey(self) -> Cells:
        """What each of the 256 greys stands for. A cell that is only partly free is not free."""
        grey = np.arange(256)
        if self.mode == "raw":
            # The grey is the occupancy in per cent. Nav2 applies neither negate nor a threshold.
            free, occupied = grey == 0, (grey > 0) & (grey <= 100)
        else:
            occupancy = (grey if self.negate else 255 - grey) / 255
            free, occupied = occupancy <= self.free_thresh, occupancy >= self.occupied_thresh
        if self.mode == "trinary" and not self.negate:
            # Nav2's saver long wrote free_thresh 0.25, under which its own unknown reads as free.
            free[UNKNOWN] = False
        return np.select([free, occupied], [FREE, OCCUPIED], UNKNOWN).astype(np.uint8)


def read_grid(file: Path, robot_radius: float) -> tuple[Grid, Cells]:
    """The cells are FREE, OCCUPIED or UNKNOWN, in the picture's order: the top row comes first."""
    stored = checked(file, read_yaml(file, as_text=True), TypeAdapter(_MapFile), _EXPECTED)
    picture = find_file(file, stored.image)
    grey, is_opaque = read_picture(picture)
    cells = stored.cells_by_grey()[grey]
    if is_opaque is not None and stored.mode != "raw":
        cells[~is_opaque] = UNKNOWN
    height, width = cells.shape
    return Grid(
        picture, width, height, stored.resolution, Pose(*stored.origin), robot_radius
    ), cells


def find_file(named_in: Path, written: str) -> Path:
    """map_saver may write the path on the robot, so the file is also looked for beside the YAML."""
    places = [named_in.parent / written.replace("\\", "/")]
    if (elsewhere := PureWindowsPath(written)).anchor:
        places.append(named_in.parent / elsewhere.name)
    for place in places:
        if written.isprintable() and len(written) < 1000 and place.is_file():
            return place
    raise InputError(
        f"{named_in}: names {written[:200]!r}, which is missing. Put it beside this file."
    )


def read_picture(file: Path) -> tuple[Cells, NDArray[np.bool_] | None]:
    """The mean of each pixel's colours and, if the picture has transparency, which are opaque."""
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(file) as image:
            if image.width * image.height > MOST_PIXELS:
                raise Image.DecompressionBombError
            if image.mode.startswith("I"):  # 16 bits, which convert() would clip.
                return (np.asarray(image) >> 8).astype(np.uint8), None
            if image.mode == "L" and not image.has_transparency_data:
                return np.asarray(image), None
            pixels = np.asarray(image.convert("RGBA"))
    except Image.DecompressionBombError:
        raise InputError(
            f"{file}: has more than the limit of {MOST_PIXELS:,} pixels. "
            "Crop the map, or save it at a coarser resolution."
        ) from None
    except (OSError, ValueError, SyntaxError) as error:
        raise InputError(
            f"{file}: is not a whole PGM or PNG picture ({first_line(error):.100}). Copy it again."
        ) from None
    grey = pixels[..., :3].sum(axis=2, dtype=np.uint16) // 3
    return grey.astype(np.uint8), pixels[..., 3] == 255
