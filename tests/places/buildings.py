from roomwalk.world.building import Building, Scene
from roomwalk.world.graph import Graph, Link
from roomwalk.world.observation import Sector

_BLANK = (Sector("", seen=False),) * 8


def tour(neighbours, **fields):
    """With no scale. Each link goes both ways, and `fields` are those of a place's Scene."""
    links = {}
    for start, ends in neighbours.items():
        links.setdefault(start, {})
        for end in ends.split():
            links[start][end] = Link(40 * len(links[start]), 0, None)
            links.setdefault(end, {})[start] = Link(180, 0, None)
    scenes = {p: Scene(**{"summary": "", "sectors": _BLANK} | fields.get(p, {})) for p in links}
    return Building("tour", Graph(links), scenes)


def corridor(count):
    """Places 2 m apart, going north."""
    links = {str(n): {} for n in range(count)}
    for n in range(1, count):
        links[str(n - 1)][str(n)], links[str(n)][str(n - 1)] = Link(0, 0, 2), Link(180, 0, 2)
    positions = {place: (0, 2 * int(place), 0) for place in links}
    return Building("corridor", Graph(links, positions), dict.fromkeys(links, Scene("", _BLANK)))
