"""The first form of places.yaml, in which every entry is commented out."""

from roomwalk.data.formats.files import yaml_text
from roomwalk.data.formats.perceived import StoredBuilding

_OPENING = """\
## What you know about your places. It wins over the tour and over what the photos show.
## This file is yours: roomwalk perceive never writes it again, and edits apply at once.
## To use an entry, remove the "# " from the start of its lines, and fill in what you need.
##
##   title: the name that visitors see
##   floor: 0 is the ground floor, 1 is above it, and -1 is the basement
##   also:  other things that visitors call the place, such as [coffee, cocina]
##   note:  anything else that a visitor may be told about it
"""


def places_template(building: StoredBuilding, prefix: str = "") -> str:
    """`prefix` goes before each place's name, in a folder of several buildings."""
    entries = []
    for name, viewpoint in building.viewpoints.items():
        floor = "" if viewpoint.floor is None else f" {viewpoint.floor}"
        lines = yaml_text({prefix + name: {"title": viewpoint.title}}).splitlines()
        lines += [f"  floor:{floor}", "  also: []", "  note:"]
        entries.append("".join(f"# {line}\n" for line in lines))
    return "\n".join([_OPENING, *entries])
