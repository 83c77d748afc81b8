"""Flags that several commands share."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from roomwalk.agents.parts.registry import AGENTS
from roomwalk.cli.output import say
from roomwalk.errors import InputError

Data = Annotated[
    str | None,
    Option(
        metavar="DIR",
        help="The data folder, or 'sample'. [default: $ROOMWALK_DATA, fetched R2R, or sample]",
    ),
]
Split = Annotated[str | None, Option(metavar="NAME", help="A split of the data, such as val_seen.")]
Episodes = Annotated[
    Path | None, Option(metavar="FILE", help="A file of episodes, in place of a split.")
]
Agent = Annotated[
    str | None,
    Option(
        metavar="NAME",
        help=f"{', '.join(AGENTS)}, or your own as module:Class.",
    ),
]
Model = Annotated[
    str | None,
    Option(
        metavar="PROVIDER/NAME",
        help="hf/NAME runs in this process; openai/, ollama/, vllm/, llamacpp/, lmstudio/, "
        "openrouter/, anthropic/, deepseek/ and gemini/ use a server.",
    ),
]
BaseUrl = Annotated[str | None, Option(metavar="URL", help="The server's address, ending in /v1.")]
Set = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="Change a setting. May be repeated."),
]
Config = Annotated[
    Path | None,
    Option(metavar="FILE", help="A YAML file of flags and settings, or a preset's name."),
]
Limit = Annotated[int | None, Option(metavar="N", help="Only the first N episodes.")]
Seed = Annotated[int | None, Option(metavar="N", help="Seeds all that is random. [default: 0]")]
MaxSteps = Annotated[
    int | None, Option(metavar="N", help="Decisions per episode. [default: the benchmark's]")
]
Engine = Annotated[
    str | None,
    Option(metavar="NAME", help="local, or ray for the cluster at $RAY_ADDRESS. [default: local]"),
]
RunFolder = Annotated[
    Path | None, Option(metavar="DIR", help="The run folder. [default: one under runs/]")
]
Sample = Annotated[
    int | None, Option(metavar="N", help="N episodes, seeded and spread over buildings.")
]
Concurrency = Annotated[
    int | None,
    Option(
        metavar="N", help="Episodes at once. [default: 4 with a server, 128 for the scout, else 1]"
    ),
]
Budget = Annotated[
    float | None, Option(metavar="DOLLARS", help="Stop when the run has cost this much in all.")
]
Buildings = Annotated[
    list[str] | None,
    Option("--building", metavar="NAME", help="Only this building's episodes. May be repeated."),
]
Ids = Annotated[
    list[str] | None, Option("--id", metavar="ID", help="Only this episode. May be repeated.")
]
FailedIn = Annotated[
    Path | None, Option(metavar="RUN", help="Only the episodes that this run failed.")
]
Map = Annotated[
    str | None,
    Option(
        metavar="known|unknown",
        help="Whether the agent is given the building. [default: known for go, else unknown]",
    ),
]
Repeats = Annotated[
    int | None, Option(metavar="N", help="N runs of the same episodes, with different seeds.")
]
ResumeAnyway = Annotated[
    bool | None,
    Option("--resume-anyway", help="Go on though the agent has changed. The run is marked so."),
]


def merged(config: Path | None, assignments: Sequence[str] | None, **flags: Any) -> dict[str, Any]:
    """The command line wins over the file. Flags that neither gives are left out."""
    from roomwalk.api.options import with_config

    return with_config(config, flags | {"settings": settings_in(assignments)}, flags)


def settings_in(assignments: Sequence[str] | None) -> dict[str, object]:
    from roomwalk.api.options import setting_key

    settings: dict[str, object] = {}
    for text in assignments or ():
        key, equals, value = text.partition("=")
        if not equals:
            raise InputError(f"--set {text} has no value. Write it as --set {text}=VALUE.")
        if setting_key(key) in settings:
            say(f"Warning: --set {key} is given again, so only the last counts.", err=True)
        settings[setting_key(key)] = None if value in ("", "null") else value.strip()
    return settings
