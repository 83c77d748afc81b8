"""`roomwalk exemplars`"""

from pathlib import Path
from typing import Annotated

from typer import Option

from roomwalk.cli import options
from roomwalk.cli.output import say


def exemplars(
    out: Annotated[Path, Option(metavar="FILE", help="The file to write.")] = Path(
        "exemplars.json"
    ),
    data: options.Data = None,
    split: options.Split = None,
    episodes: options.Episodes = None,
    from_run: Annotated[
        Path | None, Option(metavar="RUN", help="Use this run's successes, with their thoughts.")
    ] = None,
    count: Annotated[int, Option(metavar="N", help="How many to keep.")] = 20,
    embedder: Annotated[
        str | None, Option(metavar="NAME", help="A sentence-transformers model. [default: MiniLM]")
    ] = None,
    seed: options.Seed = None,
) -> None:
    """Build an exemplar file, by default from the train split's paths."""
    from roomwalk.api.training import build_exemplars

    written = build_exemplars(
        out,
        data=data,
        split=split,
        episodes=episodes,
        from_run=from_run,
        count=count,
        embedder=embedder,
        seed=seed or 0,
    )
    say(f"Wrote {written}. Use it with --set exemplar_file={written}")
