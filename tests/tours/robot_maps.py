"""Made-up occupancy grids, and measurements on a grid that share no code with the reader."""

import math
from itertools import pairwise

import numpy as np
from PIL import Image
from scipy import ndimage
from scipy.sparse import coo_array
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import KDTree

from roomwalk.data.formats.files import yaml_text


def save_map(folder, pixels, name="map", suffix=".pgm", **fields):
    folder.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(folder / f"{name}{suffix}")
    stored = {"image": f"{name}{suffix}", "resolution": 0.05, "origin": [0.0, 0.0, 0.0]}
    stored |= {"negate": 0, "occupied_thresh": 0.65, "free_thresh": 0.196}
    (file := folder / f"{name}.yaml").write_text(yaml_text(stored | fields))
    return file


def offices(metres, seed=0):
    """A square of 4 m rooms at 5 cm a cell, with a 90 cm door in most walls and a desk in each."""
    rng, size = np.random.default_rng(seed), metres * 20
    pixels = np.full((size + 2, size + 2), 254, np.uint8)
    for at in range(0, size + 1, 80):
        pixels[at : at + 2] = pixels[:, at : at + 2] = 0
    for top in range(0, size, 80):
        for left in range(0, size, 80):
            row, column = rng.integers(20, 40, 2)
            pixels[top + row : top + row + 14, left + column : left + column + 24] = 0
            if top:
                start = left + rng.integers(4, 60)
                pixels[top : top + 2, start : start + 18] = 254
            if left and (not top or rng.random() < 0.6):
                start = top + rng.integers(4, 60)
                pixels[start : start + 18, left : left + 2] = 254
    return pixels


class Floor:
    """Exact geometry, in which each blocked cell is a square. The grid's origin has no yaw."""

    def __init__(self, free, resolution, origin, radius):
        self.free, self.resolution, self.origin = np.pad(free[::-1], 1), resolution, origin
        edge = ~self.free & ndimage.binary_dilation(self.free, np.ones((3, 3)))
        self._blocked = KDTree(self.metres(np.argwhere(edge)))
        reach = math.ceil(radius / resolution + 1)
        gaps = np.maximum(np.abs(np.arange(-reach, reach + 1)) - 0.5, 0) * resolution
        self.fits = ~ndimage.binary_dilation(~self.free, np.hypot(*np.ix_(gaps, gaps)) < radius)

    def metres(self, cells):
        return (cells[..., ::-1] - 0.5) * self.resolution + self.origin

    def cell(self, x, y):
        column, row = (np.array([x, y]) - self.origin) // self.resolution + 1
        return int(row), int(column)

    def clearance(self, poses):
        """The least distance from the straight lines between poses to a cell that is not free."""
        points = np.concatenate(
            [
                np.linspace(start[:2], end[:2], int(math.dist(start[:2], end[:2]) / 0.01) + 2)
                for start, end in pairwise(poses)
            ]
        )
        offsets = self._blocked.data[self._blocked.query(points, 6)[1]] - points[:, None]
        return np.linalg.norm(np.maximum(np.abs(offsets) - self.resolution / 2, 0), axis=2).min()

    def open_places(self, count, seed):
        """Anywhere in the largest area where the robot has a cell to spare on each side."""
        areas = ndimage.label(ndimage.binary_erosion(self.fits, np.ones((3, 3))))[0]
        cells = np.argwhere(areas == np.bincount(areas.ravel())[1:].argmax() + 1)
        return self.metres(np.random.default_rng(seed).choice(cells, count, replace=False)).tolist()

    def shortest_ways(self, places):
        """Metres between each pair of places, by steps to any of a cell's eight neighbours."""
        numbers = np.cumsum(self.fits).reshape(self.fits.shape) - 1
        starts, ends, lengths = [], [], []
        for step in ((0, 1), (1, 0), (1, 1), (1, -1)):
            both = self.fits & np.roll(self.fits, step, (0, 1))
            starts.append(numbers[both])
            ends.append(np.roll(numbers, step, (0, 1))[both])
            lengths.append(np.full(both.sum(), math.hypot(*step) * self.resolution))
        pairs, count = (np.concatenate(starts), np.concatenate(ends)), self.fits.sum()
        graph = coo_array((np.concatenate(lengths), pairs), shape=(count, count)).tocsr()
        chosen = [numbers[self.cell(*place)] for place in places]
        return np.array([dijkstra(graph, False, node)[chosen] for node in chosen])
