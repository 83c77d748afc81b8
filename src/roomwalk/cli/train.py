"""`roomwalk train`"""

from pathlib import Path
from typing import Annotated

import typer

from roomwalk.cli import options
from roomwalk.cli.arguments import merged
from roomwalk.cli.output import say

app = typer.Typer(no_args_is_help=True, help="Train one of the small learned parts.")

_Out = Annotated[Path, typer.Option(metavar="FILE", help="The safetensors file to write.")]


@app.command()
def retriever(
    out: _Out = Path("retriever.safetensors"),
    data: options.Data = None,
    split: options.Split = None,
    episodes: options.Episodes = None,
    limit: options.Limit = None,
    assignments: options.Set = None,
) -> None:
    """Train the candidate retriever on the train split. The same command resumes."""
    from roomwalk.api.training import train_retriever

    arguments = merged(None, assignments, data=data, split=split, episodes=episodes, limit=limit)
    written = train_retriever(out, **arguments)
    say(f"Wrote {written}. Use it with --set pruner_weights={written}")
