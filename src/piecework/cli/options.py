"""Options that several commands share, so that each has one spelling and one meaning.

`tokenizer`, `tokenizers` and `inputs` each fold several options into one argument of the command, named
after the decorator.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import wraps
from typing import Any

import click

from piecework import catalog
from piecework.cli.inputs import Inputs
from piecework.cli.output import Output, as_flag
from piecework.corpus import ReadOptions
from piecework.corpus.reader import argument_text
from piecework.errors import InputError, worded
from piecework.loading import load
from piecework.sizes import byte_size
from piecework.tokenizer import Tokenizer

Callback = Callable[..., int | None]
"""A command's function. It takes the `Output` first, and may return an exit status."""


class _Text(click.types.StringParamType):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> str:
        return argument_text(super().convert(value, param, ctx))


TEXT = _Text()
"""For a value that is compared with text, and so must be the same in an ASCII locale. Not for paths."""

as_json = click.option("--json", "as_json", is_flag=True, help="Print the result as one JSON object.")
revision = click.option("--revision", metavar="REV", help="A branch, tag or commit of a hub repository.")
add_special = click.option(
    "--add-special", is_flag=True, help="Add the model's framing, such as BOS or [CLS]."
)
parse_special = click.option(
    "--parse-special", is_flag=True, help="Let text such as <|endoftext|> become that special token."
)

offline = click.option("--offline", is_flag=True, help="Never download; use only what is on this machine.")
threads = click.option(
    "--threads", type=click.IntRange(min=1), metavar="N", help="By default, one for each core."
)
scheduler = click.option(
    "--scheduler",
    metavar="ADDRESS",
    help="Run on this dask cluster, which must see the same files.",
)


def size(_: click.Context, option: click.Parameter, value: str | None) -> int | None:
    """The callback of an option such as `--shard-size 64MB`."""
    try:
        return None if value is None else byte_size(value, option.opts[-1])
    except InputError as error:
        raise click.UsageError(str(error).replace("=", " ", 1)) from error


def _unescaped(_: click.Context, __: click.Parameter, value: str | None) -> str | None:
    """A shell makes it hard to type a line end or a NUL."""
    signs = {"n": "\n", "r": "\r", "t": "\t", "f": "\f", "0": "\0", "\\": "\\"}
    return value and re.sub(r"\\([nrtf0\\])", lambda escape: signs[escape[1]], value)


_READ_OPTIONS: dict[str, Callable[[Any], Any]] = {
    "field": click.option(
        "--field", type=TEXT, metavar="NAME", help="The column or dotted path that holds the text."
    ),
    "split_on": click.option(
        "--split-on",
        metavar="lines|blank-lines|SEP",
        callback=_unescaped,
        help="Divide plain text into documents.",
    ),
    "raw": click.option(
        "--raw", is_flag=True, help="Take every file as plain text, even if it holds records."
    ),
    "encoding": click.option("--encoding", metavar="NAME", help="The files' encoding, if it is not UTF-8."),
    "skip_bad": click.option("--skip-bad", is_flag=True, help="Go on past bad records, and say how many."),
}
_NAMES = "A built-in, encoding (o200k_base), model (gpt-4o), hub ID, file or folder."


def read_keywords(inputs: Inputs) -> dict[str, Any]:
    """The options for reading, as the library's calls take them."""
    return {name: getattr(inputs.options, name) for name in _READ_OPTIONS}


def tokenizer(command: Callback) -> Callback:
    """Passes `tokenizer`, a `Tokenizer`."""

    @wraps(command)
    def run(out: Output, /, sources: tuple[str, ...], **given: Any) -> int | None:
        if len(sources) > 1:
            raise click.UsageError(f"-t is given {len(sources)} times, but this command takes one tokenizer")
        (loaded,) = _load(out, sources, given).values()
        return command(out, tokenizer=loaded, **given)

    return _with_load_options(run, _NAMES)


def tokenizers(command: Callback) -> Callback:
    """Passes `tokenizers`, a dict from each name as it was typed to its `Tokenizer`."""

    @wraps(command)
    def run(out: Output, /, sources: tuple[str, ...], **given: Any) -> int | None:
        loaded = _load(out, sources, given)
        return command(out, tokenizers=loaded, **given)

    return _with_load_options(run, f"{_NAMES} Repeat it to compare.")


def inputs(command: Callback) -> Callback:
    """Passes `inputs`, an `Inputs`. It goes above `tokenizer`, so that misuse is caught before a download."""
    return _with_inputs(command, _READ_OPTIONS)


def whole_inputs(command: Callback) -> Callback:
    """As `inputs`, but JSON and CSV files are read as records only if `--field` is given."""
    return _with_inputs(command, _READ_OPTIONS, prefer_whole=True)


def raw_inputs(command: Callback) -> Callback:
    """As `inputs`, for files that hold something other than documents: each is taken whole."""
    return _with_inputs(command, {}, raw=True)


def _with_inputs(command: Callback, reading: dict[str, Callable[[Any], Any]], **fixed: bool) -> Callback:
    @wraps(command)
    def run(out: Output, /, paths: tuple[str, ...], texts: tuple[str, ...], **given: Any) -> int | None:
        if texts and paths:
            raise click.UsageError(f"'{paths[0]}' cannot go with --text; give files, or one text in quotes")
        chosen: dict[str, Any] = {name: given.pop(name) for name in reading} | fixed
        for name in ("field", "split_on", "encoding"):
            if texts and chosen.get(name) is not None:
                flag = f"--{name.replace('_', '-')}"
                raise click.UsageError(f"{flag} cannot go with --text; give a file, or pipe the text in")
        try:
            how = ReadOptions(**chosen)
        except InputError as error:
            raise click.UsageError(worded(error.message, as_flag)) from error
        return command(out, inputs=Inputs(out, paths, texts, how), **given)

    options = [
        click.argument("paths", nargs=-1, metavar="[FILE|FOLDER|GLOB|-]...", type=click.Path(readable=False)),
        click.option(
            "--text", "texts", multiple=True, metavar="TEXT", help="Read this instead of files or stdin."
        ),
        *reading.values(),
    ]
    decorated: Callback = run
    for option in reversed(options):
        decorated = option(decorated)
    return decorated


def _with_load_options(command: Callback, help: str) -> Callback:
    options = [
        click.option("-t", "--tokenizer", "sources", multiple=True, metavar="NAME", help=help),
        revision,
        offline,
        click.option(
            "--pattern",
            type=TEXT,
            metavar="NAME|REGEX",
            help="The split pattern, for a file that records none.",
        ),
        click.option(
            "--lowercase/--no-lowercase", default=None, help="Whether a vocab.txt is for lowercased text."
        ),
    ]
    for option in reversed(options):
        command = option(command)
    return command


def _load(out: Output, sources: tuple[str, ...], given: dict[str, Any]) -> dict[str, Tokenizer]:
    """Takes the options for loading out of `given`."""
    how = {name: given.pop(name) for name in ("revision", "offline", "pattern", "lowercase")}
    if not sources:
        out.preface(f"using '{catalog.DEFAULT}', which is no model's tokenizer; choose one, as in -t gpt-4o")
    return {source: load(source, **how) for source in sources or [catalog.DEFAULT]}
