"""Runs on the flat of builders.py in which each instruction spells out the walk to take."""

import roomwalk
from roomwalk import Agent, Decision
from roomwalk.agents.base import Notes
from roomwalk.agents.parts.conversation import InvalidReply
from tests.builders import write_json


class Scripts(roomwalk.Settings):
    scripts: tuple[str, ...] = ()


class Obedient(Agent):
    """A letter is a move. `!` is an invalid reply, `?` a bug, and `-` prunes the way to c."""

    settings_type = Scripts

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.script, *self.remarks = self.instruction.split()
        if self.settings.scripts:
            self.script = self.settings.scripts[int(self.script)]
        self.moves = iter(self.script.replace("-", ""))

    def decide(self, observation):
        move = next(self.moves, ".")
        if move == "!":
            raise InvalidReply
        if move == "?":
            raise ValueError("a slip")
        ways_to_c = [way.sector for way in observation.candidates if way.id == "c"]
        notes = Notes(pruned_sectors=ways_to_c if "-" in self.script else [])
        return Decision.of("finished" if move == "." else move, notes)


def run_walks(flat, out, scripts, paths=None, **arguments):
    """Episode N_0 follows script N. The reference path is a-b-c-f unless `paths` says otherwise."""
    records = [
        {
            "scan": "flat",
            "path_id": number,
            "path": list(path),
            "heading": 0,
            "instructions": [text],
        }
        for number, (text, path) in enumerate(
            zip(scripts, paths or ["abcf"] * len(scripts), strict=True)
        )
    ]
    file = write_json(out.with_suffix(".json"), records)
    return roomwalk.run(data=flat, episodes=file, out=out, **{"agent": Obedient, **arguments})


def run_rival(flat, out, scripts, paths=None, **arguments):
    """For runs that are to be compared: the instruction is the episode's number in every one."""
    numbers = [f"{number} is the way." for number in range(len(scripts))]
    return run_walks(flat, out, numbers, paths, settings={"scripts": scripts}, **arguments)
