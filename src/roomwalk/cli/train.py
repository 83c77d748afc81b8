"""`roomwalk train`"""

from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Option

from roomwalk.cli import options
from roomwalk.cli.options import settings_in
from roomwalk.cli.output import say

app = typer.Typer(
    no_args_is_help=True, help="Train one of the small networks, by default on the train split."
)

_Out = Annotated[Path, typer.Option(metavar="FILE", help="The safetensors file to write.")]


def _add_command(name: Literal["retriever", "scout", "places"], setting: str, help: str) -> None:
    """`setting` takes the file that `roomwalk train NAME` writes."""
    default = Path(f"{name}.safetensors")

    @app.command(name, help=help)
    def train(
        out: _Out = default,
        data: options.Data = None,
        split: options.Split = None,
        episodes: options.Episodes = None,
        limit: options.Limit = None,
        assignments: options.Set = None,
    ) -> None:
        from roomwalk.api import train as api

        settings = settings_in(assignments)
        written = api.train(
            name, out, data=data, split=split, episodes=episodes, limit=limit, settings=settings
        )
        say(f"Wrote {written}. Use it with --set {setting}={written}")


_RESUMES = "If it is interrupted, the same command resumes it."
_add_command("retriever", "pruner_weights", f"Train the candidate retriever. {_RESUMES}")
_add_command("scout", "weights", f"Train the scout, and draw its learning curve. {_RESUMES}")
_add_command("places", "command_weights", "Train the reader and the ranker of commands.")


@app.command()
def guided(
    model: Annotated[str, typer.Option(metavar="PROVIDER/NAME", help="The model to weigh.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The config to write.")] = Path(
        "guided.yaml"
    ),
    base_url: options.BaseUrl = None,
    data: options.Data = None,
    split: options.Split = None,
    episodes: options.Episodes = None,
    sample: options.Sample = None,
    concurrency: options.Concurrency = None,
    budget: options.Budget = None,
    assignments: options.Set = None,
) -> None:
    """Fit how far `guided` trusts a model, by default on 200 episodes of val_seen."""
    from roomwalk.api.train import fit_guided

    trust = fit_guided(
        out,
        model=model,
        base_url=base_url,
        data=data,
        split=split,
        episodes=episodes,
        sample=sample,
        concurrency=concurrency,
        budget=budget,
        settings=settings_in(assignments),
    )
    say(
        f"At {trust.asked} hard steps the model was right {trust.llm_right:.0f}% of the time, and "
        f"the scout {trust.scout_right:.0f}%. llm_weight: {trust.weight}"
    )
    if trust.weight < 0.2:
        say("This model adds next to nothing: --agent scout does as well for free.")
    say(f"Wrote {out}. Use it with --config {out}")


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
    from roomwalk.api.train import build_exemplars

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
