"""Turning a robot's map into a stored building. Only camera frames need the vision extra."""

from roomwalk.data.formats.perceived import Findings, StoredBuilding
from roomwalk.errors import InputError
from roomwalk.extras import require_extra
from roomwalk.perception.output_folder import OutputFolder
from roomwalk.perception.settings import PerceptionSettings
from roomwalk.progress import Progress
from roomwalk.tours.robot_map import RobotMap
from roomwalk.world.geometry import SECTOR_COUNT

_NOTHING_SEEN = Findings("", [""] * SECTOR_COUNT, [], [], {})


def write_map(
    robot_map: RobotMap, folder: OutputFolder, settings: PerceptionSettings, shown: bool
) -> str:
    """Returns the building's name."""
    if settings.preset != "fast":
        raise InputError(
            f"{robot_map.file}: is a robot's map, and TINA's pipeline needs 360° photos. "
            "Leave out --model and that pipeline's settings."
        )
    scan = _building_name(robot_map, folder)
    found = dict.fromkeys(robot_map.viewpoints, _NOTHING_SEEN)
    made_with: dict[str, object] = {"cells": robot_map.fingerprint}
    if robot_map.frames:
        require_extra("vision", "Reading camera frames")
        from roomwalk.perception import fast

        folder.claim()
        made_with |= fast.MADE_WITH
        with Progress("Perceiving", len(robot_map.frames), shown=shown) as progress:
            for name, frames in robot_map.frames.items():
                title = robot_map.viewpoints[name].title
                found[name] = fast.perceive_frames(
                    frames, title, folder.root, scan, settings.device
                )
                progress.advance()
    folder.claim()
    building = robot_map.store(folder.root, scan)
    folder.write(scan, _with_findings(building, found, made_with), found)
    return scan


def _building_name(robot_map: RobotMap, folder: OutputFolder) -> str:
    """A map updates the building that has its name, if they share the grid or a named place."""
    scan = folder.find_building(robot_map.name)
    if scan and (stored := folder.stored_building(scan)):
        old, new = (
            {name for name, viewpoint in viewpoints.items() if viewpoint.title}
            for viewpoints in (stored.viewpoints, robot_map.viewpoints)
        )
        if not (
            stored.grid and (old & new or stored.made_with.get("cells") == robot_map.fingerprint)
        ):
            reason = f"{robot_map.file} has neither its grid nor any of its named places"
            raise folder.name_is_taken(scan, reason)
    return scan or robot_map.name


def _with_findings(
    building: StoredBuilding, found: dict[str, Findings], made_with: dict[str, object]
) -> StoredBuilding:
    fields = ("room", "room_confidence", "embeddings")
    viewpoints = {
        name: viewpoint.model_copy(update={field: getattr(found[name], field) for field in fields})
        for name, viewpoint in building.viewpoints.items()
    }
    return building.model_copy(update={"viewpoints": viewpoints, "made_with": made_with})
