"""A robot's grid as a picture to draw a walk on, in a page or a figure."""

import base64
import io
from typing import Self

from pydantic import BaseModel, Field

from roomwalk.world.robot import Grid

_URL_START = "data:image/png;base64,"
_FLOOR, _WALL = (128, 140, 160, 40), (110, 120, 138, 255)
"""With transparency, so that they suit a light page and a dark one. Unknown space is clear."""


class GridPicture(BaseModel):
    url: str = Field(pattern=f"^{_URL_START}")
    width: int
    height: int
    matrix: tuple[float, float, float, float, float, float]
    """From its pixels to the map's metres, in the order of SVG's matrix(a, b, c, d, e, f)."""

    @classmethod
    def of(cls, grid: Grid) -> Self:
        """Cropped to the space that is known."""
        from PIL import Image

        from roomwalk.tours.robot_map_grid import FREE, OCCUPIED, read_picture

        cells = read_picture(grid.picture)[0]
        indexes = Image.fromarray(((cells == FREE) + 2 * (cells == OCCUPIED)).astype("uint8"))
        box = indexes.getbbox() or (0, 0, 1, 1)
        picture, png = indexes.crop(box), io.BytesIO()
        picture.putpalette([0, 0, 0, 0, *_FLOOR, *_WALL], "RGBA")
        picture.save(png, "PNG")
        (x, y), right, below = (
            grid.to_map(box[0] + across, box[1] + down) for across, down in ((0, 0), (1, 0), (0, 1))
        )
        return cls(
            url=_URL_START + base64.b64encode(png.getvalue()).decode(),
            width=picture.width,
            height=picture.height,
            matrix=(right[0] - x, right[1] - y, below[0] - x, below[1] - y, x, y),
        )

    @property
    def png(self) -> bytes:
        return base64.b64decode(self.url.removeprefix(_URL_START))
