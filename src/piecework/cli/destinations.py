"""Where a command puts the tokenizer that it makes. It is checked first, so that no long run is lost."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING

import click

from piecework.cli.output import Output
from piecework.errors import FileAccessError
from piecework.tokenizer import Tokenizer

if TYPE_CHECKING:
    from piecework.saving.targets import Target

output = click.option(
    "-o",
    "--output",
    required=True,
    metavar="PATH",
    type=click.Path(readable=False),
    help="A .json, .tiktoken or .model file, or a folder for transformers.",
)
force = click.option("--force", is_flag=True, help="Replace existing files.")
allow_differences = click.option(
    "--allow-differences", is_flag=True, help="Accept a format that cannot hold the tokenizer exactly."
)


def target(path: str) -> Target:
    from piecework.saving.targets import target_of

    if path == "-":
        raise click.UsageError("a tokenizer cannot go to standard output; give a file or a folder")
    return target_of(path, None)


def check(targets: Iterable[Target], force: bool, input_paths: Iterable[str]) -> None:
    """The first target is the tokenizer's."""
    taken = dict.fromkeys(map(os.path.realpath, input_paths), "an input")
    for each in targets:
        each.check(force)
        home = os.path.realpath(each.folder)
        while not os.path.lexists(home):
            home = os.path.dirname(home)
        if not (os.path.isdir(home) and os.access(home, os.W_OK | os.X_OK)):
            raise FileAccessError(f"{home} is not a folder that can be written; choose another path")
        for path in each.paths:
            if role := taken.get(os.path.realpath(path)):
                raise FileAccessError(f"{path} is also {role}, so it cannot be written; choose another path")
        taken |= dict.fromkeys(map(os.path.realpath, (*each.paths, each.folder)), "the output")


def save(
    out: Output, tokenizer: Tokenizer, path: str, force: bool, allow_differences: bool = False
) -> list[str]:
    """Gives the files that were written."""
    saved = tokenizer.save(path, force=force, allow_differences=allow_differences)
    for remark in (*saved.notes, *(f"the file differs: {each}" for each in saved.differences)):
        out.note(remark)
    return list(saved.files)
