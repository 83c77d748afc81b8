"""Flags that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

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
        help="scout, guided, planner, tina, retrieval, navgpt, stay, "
        "random, reference, or your own as module:Class.",
    ),
]
Model = Annotated[
    str | None,
    Option(
        metavar="PROVIDER/NAME",
        help="hf/NAME runs in this process; openai/, ollama/, vllm/, llamacpp/, lmstudio/ and "
        "openrouter/ use a server.",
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
    int | None, Option(metavar="N", help="Decisions per episode. [default: 15; R4R 30; RxR 40]")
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
    Option(metavar="N", help="Episodes at once. [default: 4 with a server or scout, else 1]"),
]
Budget = Annotated[
    float | None, Option(metavar="DOLLARS", help="Stop when the run has cost this much in all.")
]
