"""Making a building out of photos or a robot's map, and listing what was found in it."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from roomwalk.api.keywords import takes_options
from roomwalk.evaluation.options import Flag, Options

if TYPE_CHECKING:  # `--help` imports this file, so it must stay light.
    from roomwalk.perception.listing import ListedPlace
    from roomwalk.perception.perceiving import Perceived


class PerceiveOptions(Options):
    out: Annotated[str | Path | None, Flag("DIR")] = None
    """The data folder to write. It must be new, empty, or one that perceive wrote."""
    name: Annotated[str | None, Flag("NAME")] = None
    """The building's name in that folder. By default the tour's or the map's."""
    link_page: Annotated[bool, Flag()] = False
    """Write the link page for the tour's photos, to make or correct its links by hand."""
    tour: Annotated[str | None, Flag("NAME")] = None
    """Which tour to read, if the source holds several."""
    viewer_version: Annotated[str | None, Flag("X.Y")] = None
    """The version of Photo Sphere Viewer that shows the tour, if its files do not say."""
    model: Annotated[Any, Flag("PROVIDER/NAME")] = None
    """A language model that merges captions. It selects TINA's pipeline, which is much slower."""
    base_url: Annotated[str | None, Flag("URL")] = None
    """The address of the models' server. It usually ends in /v1."""
    budget: Annotated[float | None, Flag("DOLLARS")] = None
    """Stop calling paid models once this much has been spent."""
    settings: Annotated[Mapping[str, Any], Flag("KEY=VALUE", "set")] = {}
    """Change a setting, such as preset=small. May be repeated."""
    config: Annotated[str | Path | None, Flag("FILE")] = None
    """A YAML file of options and settings."""
    engine: Annotated[str, Flag("local|ray")] = "local"
    """Where photos are perceived: on this machine, or on the Ray cluster at $RAY_ADDRESS."""
    progress: bool = True


@takes_options(PerceiveOptions, without=("data", "out"))
def perceive(source: str | Path, out: str | Path, options: PerceiveOptions) -> "Perceived":
    """Turn a tour, a Matterport scan or a robot's map into a data folder that agents can walk.

    Called again, it goes on where it stopped. For photos with no links, it writes the link page.
    """
    from roomwalk.data.folder import DataFolder
    from roomwalk.perception.perceiving import perceive_source
    from roomwalk.places.sight import Sight

    chosen = {name: value for name, value in options if name not in ("data", "out", "config")}
    done = perceive_source(Path(source), Path(out), **chosen)
    if not done.link_page:  # Score now what no command changes, so that `go` starts quickly.
        Sight.of(DataFolder(done.folder).building(done.scan), store_beside=True)
    return done


def places(data: str | Path | None = None, building: str | None = None) -> list["ListedPlace"]:
    """The places of one building of a data folder, or of all, as `roomwalk places` lists them."""
    from roomwalk.data.folder import DataFolder
    from roomwalk.perception.listing import list_places

    return list_places(DataFolder(data), building)
