"""How a run ends. Status 0 is success, 1 an expected failure and 2 misuse.

Each failure is one line on stderr, except a closed pipe, which the reader asked for and is not told about.
"""

from __future__ import annotations

import re
import sys
from collections.abc import Sequence

import click

from piecework import engine
from piecework.cli import interrupts
from piecework.cli.app import app
from piecework.cli.output import Output, as_flag
from piecework.errors import PieceworkError, worded


def run(arguments: Sequence[str] | None) -> int:
    """The exit status. Ctrl-C comes out as KeyboardInterrupt, whatever it was turned into on the way."""
    out = Output(sys.argv[1:] if arguments is None else arguments)
    engine.tell_slow_path_to(out.note)
    if sys.stdout is None:
        return out.fail("cannot write the result: standard output is closed; send it to a file or a pipe")
    try:
        return _status(out, arguments)
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "piecework"
        return out.fail(f"{_reworded(error.format_message().rstrip('.'))} (see '{command} --help')", status=2)
    except PieceworkError as error:
        # The library words its options as keyword arguments.
        return out.fail(worded(error.message, as_flag))
    except MemoryError:
        return out.fail("out of memory: a document is too large to hold; divide it with --split-on")
    except OSError as error:
        # The library turns its own OSErrors into PieceworkErrors, which leaves writing to stdout.
        out.abandon()
        if isinstance(error, BrokenPipeError):
            return 1
        return out.fail(f"cannot write the result: {error.strerror or error}; send it somewhere else")


def _reworded(message: str) -> str:
    """People type 32k, 32,000 and 10%, and click does not say what it wants."""
    whole = "is not a whole number; write digits alone, as in 32000"
    message = re.sub(r"is not a valid int(eger)?( range)?$", whole, message)
    return re.sub(r"is not a valid float( range)?$", "is not a number; write it as in 0.1", message)


def _status(out: Output, arguments: Sequence[str] | None) -> int:
    try:
        try:
            status: int | None = app.main(arguments, "piecework", standalone_mode=False, obj=out)
        finally:
            sys.stdout.flush()
    except SystemExit as ending:
        if ending.code == 1:  # click's way to end after a closed pipe
            raise BrokenPipeError from None
        raise
    except Exception as error:
        if not (interrupts.pressed or isinstance(error, click.Abort)):
            raise
        if isinstance(error, OSError):  # in a pipeline, Ctrl-C ends the reader too
            out.abandon()
        raise KeyboardInterrupt from error
    return status or 0
