"""Text that is hard to cut, and where it may be cut."""

from itertools import accumulate

import regex

HARD = [
    *"ab .!\n\t\r,'1é語。ㄱ한\u0301\u200d\ufe0f\u0600\u1100\u1161\u11a8\u094d\u093fक।🇩🇪👩🏽",
    *["\r\n", "\n\n", ". ", " the", " unbelievable", "👩‍🔬", "🇫🇷", "<|endoftext|>", "</s>", "[SEP]"],
]


def edges(text):
    return list(accumulate(map(len, regex.findall(r"\X", text)), initial=0))
