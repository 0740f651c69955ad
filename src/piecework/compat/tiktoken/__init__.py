"""tiktoken's API, with its arguments, results and error types.

from piecework.compat import tiktoken
"""

from piecework.compat.tiktoken.encoding import Encoding
from piecework.compat.tiktoken.names import (
    encoding_for_model,
    encoding_name_for_model,
    get_encoding,
    list_encoding_names,
)

__all__ = ["Encoding", "encoding_for_model", "encoding_name_for_model", "get_encoding", "list_encoding_names"]
