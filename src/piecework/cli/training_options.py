"""What the commands that learn from a corpus share: their options, and how a run is shown."""

from __future__ import annotations

import re
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import TYPE_CHECKING, Any

import click

from piecework.cli import destinations, options
from piecework.cli.inputs import Inputs
from piecework.cli.output import Output, as_flag
from piecework.errors import PieceworkError, worded
from piecework.report.progress import phase_progress

if TYPE_CHECKING:
    from piecework.saving.targets import Target

_KEYWORD = r"""(?<!\S)(\w+)=(?:(True\b(?: \(--[\w-]+\))?)|(?=['"]|(?:[-+.e\d]+|nan|inf)(?:[ ;,]|$)))"""
"""Before a Python literal only, which leaves a path such as split=train/a.parquet alone."""

min_frequency = click.option(
    "--min-frequency", type=int, default=1, metavar="N", help="Learn nothing rarer than this."
)
longest_token = click.option(
    "--longest-token", type=int, metavar="N", help="In characters; for a byte-level BPE, in bytes."
)
held_out = click.option(
    "--held-out", type=float, default=0.02, metavar="F", show_default=True, help="Measure on this share."
)
split = click.option(
    "--split",
    type=options.TEXT,
    metavar="NAME|REGEX",
    help="Such as o200k, gpt2, whitespace, bert, words or none.",
)
normalize = click.option(
    "--normalize",
    multiple=True,
    callback=lambda _, __, names: ",".join(names) or None,
    metavar="NAME",
    help="Such as nfkc, lowercase or strip-accents. It repeats.",
)
digits = click.option(
    "--digits", type=click.Choice(["single", "runs"]), help="Set apart each digit, or each run."
)


def _size_as_typed(context: click.Context, option: click.Parameter, value: str | None) -> str | None:
    """So that the library's messages quote what the user wrote."""
    options.size(context, option, value)
    return value


max_memory = click.option(
    "--max-memory",
    default="4GB",
    callback=_size_as_typed,
    metavar="SIZE",
    show_default=True,
    help="Drop rare words to stay within this.",
)


def _weights(_: click.Context, __: click.Parameter, values: tuple[str, ...]) -> dict[str, float]:
    weights = {}
    for value in values:
        path, _sign, number = value.rpartition("=")
        if not path or not re.fullmatch(r"(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", number):
            raise click.BadParameter(f"'{value}' is not a path and a number; write it as welsh.txt=5")
        if path in weights:
            raise click.BadParameter(f"'{path}' has two weights; keep one")
        weights[path] = float(number)
    return weights


def corpus(command: options.Callback) -> options.Callback:
    """As `options.inputs`, and also passes `corpus`: the keyword arguments that tell `train` what to read."""

    @options.inputs
    @click.option(
        "--weight",
        "weights",
        multiple=True,
        callback=_weights,
        metavar="PATH=W",
        help="Count this input W times. It repeats.",
    )
    @click.option("--sample", callback=_size_as_typed, metavar="SIZE", help="Use only this much, as in 5GB.")
    @click.option("--seed", type=click.IntRange(min=0), default=0, metavar="N", help="Take another sample.")
    @wraps(command)
    def run(out: Output, /, inputs: Inputs, **given: Any) -> int | None:
        chosen = {name: given.pop(name) for name in ("weights", "sample", "seed")}
        return command(out, inputs=inputs, corpus=reading(inputs) | chosen, **given)

    return run


def reading(inputs: Inputs) -> dict[str, Any]:
    """The arguments with which the library reads the command's inputs."""
    return {"files": inputs}


def check_outputs(targets: list[Target], force: bool, *corpora: Inputs) -> None:
    """Keep the targets out of what is read, and find now what would otherwise lose a long run."""
    for each in corpora:
        each.leave_out(*(path for target in targets for path in target.paths))
    destinations.check(targets, force, [input.path for each in corpora for input in each.found[0]])


@contextmanager
def running(out: Output) -> Iterator[Callable[[str, float | None], None] | None]:
    """Goes around the library's call, and gives its `progress`. Errors and warnings come out with flags."""
    from piecework.training import TrainingWarning

    with warnings.catch_warnings(record=True) as caught, phase_progress(sys.stderr) as progress:
        warnings.simplefilter("always", TrainingWarning)
        try:
            yield progress
        except PieceworkError as error:
            raise PieceworkError(with_flags(error.message)) from error
    for warning in caught:
        out.note(with_flags(str(warning.message)))


def with_flags(message: str) -> str:
    """Respell the keyword arguments in a message as the flags of the running command."""
    flags = {each.name: each.opts[-1] for each in click.get_current_context().command.params}

    def respell(found: re.Match[str]) -> str:
        flag = flags.get(found[1], "")
        if not flag.startswith("--"):
            return found[0]
        return flag if found[2] else f"{flag} "

    return re.sub(_KEYWORD, respell, worded(message, as_flag))
