"""R4R (Jain et al., 2019): long routes, each made by joining two of R2R's."""

from collections.abc import Iterator, Sequence

from roomwalk.world.graph import Graph

JOINING_METRES = 3.0


def joined_paths(
    graph: Graph, paths: Sequence[Sequence[str]]
) -> Iterator[tuple[int, int, tuple[str, ...]]]:
    """Each pair of one building's paths that join, by index, with the walk along both."""
    starts = [path[0] for path in paths]
    for first, path in enumerate(paths):
        for second, gap in enumerate(graph.distances_from(path[-1], starts)):
            if gap <= JOINING_METRES:
                link = graph.route(path[-1], starts[second])
                yield first, second, (*path, *link, *paths[second][1:])
