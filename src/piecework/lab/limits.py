"""What one request may ask of the lab. `GET /api/v1/limits` states every number here."""

from piecework.errors import LimitError

BODY_BYTES = 16_000_000
"""Of any request but the upload of a tokenizer."""
UPLOAD_BYTES = 40_000_000
TEXT_CHARACTERS = 2_000_000
CHAT_CHARACTERS = 100_000
EXPLAIN_CHARACTERS = 1_000
"""The page explains a longer text a part at a time."""
EMBED_CHARACTERS = 1_000
QUERY_CHARACTERS = 200
QUESTION_CHARACTERS = 1_000
LISTED_TOKENS = 500
"""On one page of a vocabulary."""
NEIGHBOURS = 50
CHAT_MESSAGES = 200
NAME_CHARACTERS = 200
LABEL_CHARACTERS = 80
"""Of the name that a visitor gives to a tokenizer."""
PATTERN_CHARACTERS = 2_000
"""Of the split pattern that comes with an upload."""
SIDE_BY_SIDE = 4
BUDGET_MODELS = 6
PRICE_CHARACTERS = 40
CHOSEN_LANGUAGES = 100
MEASURINGS_AT_ONCE = 2
"""Of visitors' texts, for the trade-off. More would slow everyone's typing."""
MEASURED_SIZES = 200
"""Rows of the lengths that a request sends to be costed."""
OWN_TOKENIZERS = 16
"""That one visitor has uploaded or trained."""
HELD_TOKENIZERS = 256
"""The same, for all visitors together."""
HELD_TOKENS = 2_000_000
"""The sum of those tokenizers' vocabulary sizes, which is what decides their memory."""
HELD_UPLOAD_BYTES = 200_000_000
"""The sum of the files behind them, since a few tokens can be very long."""
IDLE_SECONDS = 7_200
"""In a shared lab, a visitor who has been away for so long loses their tokenizers."""
LOADED_TOKENIZERS = 8
"""Opened by name. Beyond it the least recently used is closed, and opened again when it is needed."""
TRAINING_CHARACTERS = 1_000_000
TRAINING_VOCABULARY = 8_000
TRAININGS_AT_ONCE = 2
"""On one thread each. Others wait their turn."""
OWN_TRAININGS = 6
"""Running or waiting, for one visitor; and the next, for all visitors."""
QUEUED_TRAININGS = 96
OWN_TRAINING_RESULTS = 6
"""Held so that their size can be changed, for one visitor; and the next, for all visitors."""
HELD_TRAINING_RESULTS = 64
SAMPLE_CHARACTERS = 2_000
"""Of the text that is split at each size, or by a typed vocabulary."""
TYPED_PIECES = 2_000
TYPED_PIECE_CHARACTERS = 100
REVIEW_GRADES = 5_000


def check(what: str, size: int, limit: int, unit: str, remedy: str) -> None:
    """Past the limit, the request is answered with 413."""
    if size > limit:
        raise LimitError(f"{what} has {size:,} {unit}, but the lab takes at most {limit:,}; {remedy}")


def check_text(text: str, limit: int = TEXT_CHARACTERS) -> None:
    check("the text", len(text), limit, "characters", "use a part of it, or the piecework command")
