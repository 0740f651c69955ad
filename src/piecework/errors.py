"""Every failure that Piecework expects. A message gives the value, the rule and the remedy, on one line."""


class PieceworkError(Exception):
    """Base of every expected failure."""


class FormatError(PieceworkError):
    """A file is damaged, or is not what it should be."""


class UnsupportedError(PieceworkError):
    """A well-formed request names something that Piecework cannot run."""


class NotFoundError(PieceworkError):
    """No tokenizer or file goes by this name."""


class DownloadError(PieceworkError):
    """A name is known, but its files could not be fetched."""


class InputError(PieceworkError, ValueError):
    """An argument, a text or an ID breaks a rule."""


class LimitError(PieceworkError):
    """The work would pass a stated limit on size or time."""


class FileAccessError(PieceworkError):
    """The system refused to read or write a file."""
