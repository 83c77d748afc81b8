"""`roomwalk run` and `roomwalk go`"""

from typing import Annotated

from typer import Argument, Option

from roomwalk.cli.options import with_flags
from roomwalk.evaluation.options import GoOptions, RunOptions


@with_flags(RunOptions)
def run(
    options: RunOptions,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Show a prompt and estimate the cost, without spending.")
    ] = False,
    watch: Annotated[bool, Option("--watch", help="Print each step as it happens.")] = False,
) -> None:
    """Run an agent on a benchmark's episodes and score it.

    By default the scout agent runs on the val_unseen split. If a run is interrupted, the same
    command resumes it.
    """
    from roomwalk.api import run as api
    from roomwalk.cli.results import Narrator, print_estimate, print_runs, stopping_cleanly

    if dry_run:
        print_estimate(api.estimate(**options.given()))
        return
    with stopping_cleanly():
        done = api.run(**options.given(), on_step=Narrator() if watch else None)
    print_runs(done if isinstance(done, list) else [done])


@with_flags(GoOptions)
def go(
    instruction: Annotated[str, Argument(help="Where to go, as you would tell a person.")],
    options: GoOptions,
    watch: Annotated[
        bool, Option("--watch", help="Also print the options and probabilities of each step.")
    ] = False,
) -> None:
    """Follow one command, such as "Go to the kitchen".

    It prints the places on the way, and says where the walk ended.
    """
    from roomwalk.api import run as api
    from roomwalk.cli.results import Narrator, print_answer, print_moves, stopping_cleanly

    with stopping_cleanly():
        walked = api.go(
            instruction, **options.given(), on_step=Narrator() if watch else print_moves
        )
    print_answer(walked)
