"""What the names in `tokenizer.ggml.pre` stand for. The patterns are in llama.cpp, not in the file.

Each is written as llama.cpp runs it, which is not always as it is spelled there. Some spellings call a
hand-written splitter. The others go to a regex engine that takes `\\p{Lu}` and its kin for any letter, and
that sees whitespace beyond ASCII only as `\\s`.
"""

from typing import Literal, NamedTuple

from piecework.spec import patterns
from piecework.spec.patterns import Pattern
from piecework.spec.steps import Digits, MapChars, Normalizer, PatternSplit, Replace, Splitter, UnicodeForm


class PreTokenizer(NamedTuple):
    splitters: tuple[Splitter, ...]
    whole_words: bool = False
    adds_bos: bool = False
    """Unless the file says otherwise."""
    has_default_bos: bool = True
    normalizers: tuple[Normalizer, ...] = ()
    spelling: Literal["bytes", "marked", "plain"] = "bytes"
    """Of tokens: in GPT-2's byte alphabet, as text with `▁` for a space, or as plain text."""
    prepend_scheme: str = "never"
    """Unless the file says otherwise."""
    insists_on_bos: bool = False
    """Whatever the file says."""
    whole_line_breaks: bool = False
    """A run of line breaks that is in the vocabulary is that token."""
    has_unknown: bool = False
    """A missing character is the unknown token. Otherwise it is its byte tokens, or is dropped."""


def _splits(*sources: str) -> tuple[Splitter, ...]:
    return tuple(PatternSplit(Pattern(source)) for source in sources)


def _chars(ranges: str) -> str:
    """A class of code points, from ranges in hexadecimal."""
    spelled = ("-".join(rf"\x{{{end}}}" for end in each.split("-")) for each in ranges.split())
    return f"[{''.join(spelled)}]"


_GPT2, _LLAMA3, _QWEN = (
    PatternSplit(patterns.GPT2),
    PatternSplit(patterns.LLAMA3),
    PatternSplit(patterns.QWEN),
)
_DIGIT = Digits(individual=True)
_CONTRACTION = "'(?:[sStTmMdD]|[rRvV][eE]|[lL][lL])"
_ENDING = f"(?:{_CONTRACTION})?"
_PREFIX = r"[^\r\n\p{L}\p{N}]?"
_LETTERS = _PREFIX + r"\p{L}+"
_MARKED_LETTERS = _PREFIX + r"[\p{L}\p{M}]+"
_SYMBOLS = r" ?[^\s\p{L}\p{N}]+[\r\n]*"
_SYMBOLS_AND_SLASHES = r" ?[^\s\p{L}\p{N}]+[\r\n/]*"
_WHITESPACE = r"\s*[\r\n]+|\s+(?!\S)|\s+"
_THREE_DIGITS = r"\p{N}{1,3}"
_THOUSANDS = r"\p{N}{1,3}(?=(?:\p{N}{3})*(?!\p{N}))"
_AFTER_THOUSANDS = PatternSplit(Pattern(_THOUSANDS), "merged_with_previous")
"""llama.cpp's splitter for numbers leaves a number's first digits with the text before them."""
_LINES = _splits(r"\n+")
_BLOOM = _splits(r" ?[^\s()|.,!?…。，、।۔،]+")
_DEEPSEEK_WORDS = r"[!-/:-@\[-`{-~][A-Za-z]+|[^\r\n\p{L}\p{P}\p{S}]?[\p{L}\p{M}]+"
_DEEPSEEK = _DEEPSEEK_WORDS + r"| ?[\p{P}\p{S}]+[\r\n]*|" + _WHITESPACE

_HAN_AND_KANA = _chars("4E00-9FA5 3040-30FF")
_UP_TO_HANGUL = r"[\x{800}-\x{9FA5}\x{AC00}-\x{D7FF}&&\S]+"
_KIMI_HAN = _chars("3400-4DBF 4E00-9FFF F900-FAFF 20000-2A6DF 2A700-2EBEF 2F800-2FA1F")
_AFMOE_SCRIPTS = _chars(
    "E40-EFF 1000-109F 1100-11FF 1780-17FF 2F00-2FDF 3040-30FF 3400-4DBF 4E00-FAFF FF65-FF9F"
)
_YOUTU_SCRIPTS = (
    _chars("3131-318E AC00-D7A3"),
    _chars("2014 2018 2019 201C 201D 2026 3001-303F FE30-FE4F FF01 FF0C FF1A FF1B"),
    _chars("3105-312F"),
    _HAN_AND_KANA,
)
_CASED_LETTERS = _chars(
    "41-5A 61-7A B5 C0-D6 D8-F6 F8-1BA 1BC-1BF 1C4-293 295-2AF 370-373 376 377 37B-37D 37F 386 388-38A 38C "
    "38E-3A1 3A3-3F5 3F7-481 48A-52F 531-556 10A0-10C5 13A0-13F5 13F8-13FD 1C90-1CBA 1CBD-1CBF 1D00-1D2B "
    "1D6B-1D77 1D79-1D9A 1E00-1F15 1F18-1F1D 1F20-1F45 1F48-1F4D 1F50-1F57 1F59 1F5B 1F5D 1F5F-1F7D "
    "1F80-1FB4 1FB6-1FBC 1FBE 1FC2-1FC4 1FC6-1FCC 1FD0-1FD3 1FD6-1FDB 1FE0-1FEC 1FF2-1FF4 1FF6-1FFC 2102 "
    "2107 210A-2113 2115 2119-211D 2124 2126 2128 212A-212D 212F-2134 2139 213C-213F 2145-2149 214E 2183 "
    "2184 2C00-2C7B 2C7E-2CE4 2CEB-2CEE 2CF2 2CF3 A640-A66D A680-A69B A722-A76F A771-A787 A78B-A78E "
    "AB70-ABBF FB00-FB06 FB13-FB17 FF21-FF3A FF41-FF5A 10400-1044F 104B0-104D3 104D8-104FB 10C80-10CB2 "
    "10CC0-10CF2 118A0-118DF 1E900-1E943"
)
_RAON_LETTER = rf"[\p{{L}}&&[^{_HAN_AND_KANA[1:]}]"


def _any_of(*alternatives: str) -> tuple[Splitter, ...]:
    return _splits("|".join(alternatives))


def _by_ascii_case(ending: str, digits: str) -> tuple[Splitter, ...]:
    """llama.cpp's stand-in for the patterns that split by case: beyond ASCII, a letter has both cases."""
    upper, lower = r"[\p{L}\p{M}&&[^a-z]]", r"[\p{L}\p{M}&&[^A-Z]]"
    words = f"{_PREFIX}{upper}*{lower}+{ending}|{_PREFIX}{upper}+{lower}*{ending}"
    return _any_of(words, digits, _SYMBOLS_AND_SLASHES, _WHITESPACE)


def _without_case(*others: str) -> tuple[Splitter, ...]:
    """What becomes of a pattern that splits by case where llama.cpp has no stand-in."""
    return _any_of(_MARKED_LETTERS + _ENDING, *others, _WHITESPACE)


_GPT4O = _by_ascii_case(_ENDING, _THREE_DIGITS)
_TEKKEN = _by_ascii_case("", r"\p{N}")

_FAMILIES = {
    "default": PreTokenizer((*_splits(r"[\p{P}$+<=>^~|]+"), _GPT2, *_splits(r"\p{N}+", "[0-9]{3}"))),
    "gpt-2 phi-2 mpt olmo jais trillion granite-docling gigachat mellum modern-bert exaone4 a.x-4.0 "
    "roberta-bpe jina-es jina-de jina-v1-en jina-v2-es jina-v2-de jina-v2-code": PreTokenizer((_GPT2,)),
    "starcoder refact command-r smollm codeshell exaone minerva-7b mellum2": PreTokenizer((_DIGIT, _GPT2)),
    "falcon": PreTokenizer((*_splits(r"[\p{P}$+<=>^~|`]+"), _GPT2, *_splits("[0-9]{3}"))),
    "chameleon": PreTokenizer(
        (
            *_splits("<sentinel:[0-9]+>", "IMGIMG[A-I]{1,4}Z", r"[\t\n]| {4}| {2}"),
            _DIGIT,
            *_splits(r"[\p{P}!-/:-@\[-`{-~]"),
            _GPT2,
        ),
        adds_bos=True,
    ),
    # Llama 3's pattern and its variants
    "llama3 llama-v3 llama-bpe falcon3 falcon-h1 midm-2.0 lfm2 jina-v5-nano": PreTokenizer(
        (_LLAMA3,), whole_words=True, adds_bos=True
    ),
    "dbrx smaug-bpe": PreTokenizer((_LLAMA3,)),
    "chatglm-bpe": PreTokenizer((_LLAMA3,), has_default_bos=False),
    "glm4 glm5": PreTokenizer((_LLAMA3,), whole_words=True, has_default_bos=False),
    "qwen2 deepseek-r1-qwen stablelm2 megrez hunyuan solar-open grok-2 kormo f2llmv2 domyn-edge "
    "bailingmoe bailingmoe2 llada-moe": PreTokenizer((_QWEN,)),
    "qwen35": PreTokenizer(
        _any_of(_CONTRACTION, _MARKED_LETTERS, r"\p{N}| ?[^\s\p{L}\p{M}\p{N}]+[\r\n]*", _WHITESPACE)
    ),
    "laguna": PreTokenizer(_LINES + _any_of(_CONTRACTION, _LETTERS, r"\p{N}", _SYMBOLS, _WHITESPACE)),
    "ufakzeka": PreTokenizer(_any_of(_LETTERS, r"\p{N}", _SYMBOLS, _WHITESPACE)),
    "seed-coder": PreTokenizer(_any_of(_CONTRACTION, _LETTERS, r"\p{N}| ?[^\s\p{L}\p{N}]+", _WHITESPACE)),
    "minicpm5": PreTokenizer(
        _splits(_THREE_DIGITS) + _any_of(_CONTRACTION, _LETTERS, r"\p{N}+", _SYMBOLS, _WHITESPACE),
        whole_words=True,
    ),
    "jais-2": PreTokenizer(
        _any_of(
            *(_CONTRACTION, _LETTERS, _THREE_DIGITS, _SYMBOLS, r"\s*[\r\n]+"),
            *(rf"\s{{{count}}}(?!\S)" for count in (512, 256, 128, 64, 32, 16, 8, 4, "1,2")),
            r"\s",
        )
    ),
    "k2-horizon": PreTokenizer(
        _any_of(
            "(?i:'s|'t|'re|'ve|'m|'ll|'d)",
            _PREFIX + r"[\p{L}\p{M}\x{200C}\x{200D}]+",
            *(_THREE_DIGITS, _SYMBOLS, _WHITESPACE),
        )
    ),
    "kimi-k2": PreTokenizer(
        _any_of(
            _KIMI_HAN + "+",
            rf"{_PREFIX}[\p{{L}}&&[^{_KIMI_HAN[1:]}]+{_ENDING}",
            *(_THREE_DIGITS, _SYMBOLS, _WHITESPACE),
        )
    ),
    # Patterns that split by case
    "tekken pixtral": PreTokenizer(_TEKKEN, whole_words=True, adds_bos=True),
    "tekken-num3": PreTokenizer(_by_ascii_case("", _THOUSANDS), whole_words=True, adds_bos=True),
    "nemotron-3.5-embed": PreTokenizer(
        _TEKKEN,
        whole_words=True,
        adds_bos=True,
        normalizers=tuple(Replace(Pattern(bracket + "\u200c", "literal"), bracket) for bracket in "[<"),
    ),
    "gpt-4o llama4 minimax-m2 kanana2 talkie": PreTokenizer(_GPT4O),
    "granite-embed-multi-97m": PreTokenizer(_GPT4O, whole_words=True),
    "inkling2": PreTokenizer(_GPT4O, whole_words=True, has_default_bos=False),
    "tiny_aya cohere2moe": PreTokenizer(
        (_AFTER_THOUSANDS, *_without_case(_THREE_DIGITS, _SYMBOLS_AND_SLASHES))
    ),
    "flint": PreTokenizer(
        _splits(_THREE_DIGITS, _HAN_AND_KANA + "+") + _without_case(r" ?[\p{P}\p{S}]+[\r\n]*")
    ),
    "youtu": PreTokenizer(
        _any_of(*(chars + "+" for chars in _YOUTU_SCRIPTS)) + _without_case(r"\p{N}", _SYMBOLS_AND_SLASHES),
        whole_words=True,
    ),
    # DeepSeek's chains
    "deepseek-llm": PreTokenizer(
        _splits(
            r"[\r\n]",
            rf"\s?{_CASED_LETTERS}+",
            rf"\s?{_chars('21-2F 3A-7E 2018-201F 3001 3002 FF01-FF0F FF1A-FF5E')}+",
            *(r"\s+\z", _UP_TO_HANGUL, r"\p{N}+"),
        )
    ),
    "deepseek-coder": PreTokenizer((*_splits(r"[\r\n]", r"\s?\p{L}+", r"\s?\p{P}+", _UP_TO_HANGUL), _DIGIT)),
    "deepseek-v3 hunyuan-dense joyai-llm hy_v4": PreTokenizer(
        _splits(_THREE_DIGITS, _HAN_AND_KANA + "+", _DEEPSEEK)
    ),
    "spark2_5": PreTokenizer(
        (
            *_splits(_THREE_DIGITS, _HAN_AND_KANA + "+"),
            *_any_of(_DEEPSEEK_WORDS, r" ?[\p{P}\p{S}]+|[\r\n]|\s+(?!\S)|\s+"),
            _DIGIT,
        )
    ),
    "afmoe": PreTokenizer((_AFTER_THOUSANDS, *_splits(_AFMOE_SCRIPTS + "+", _DEEPSEEK))),
    "bloom poro-chat gpt3-finnish": PreTokenizer(_BLOOM),
    "viking": PreTokenizer((*_BLOOM, _DIGIT)),
    # Tokens that span words
    "superbpe": PreTokenizer(
        (*_splits(r"\p{N}+"), PatternSplit(Pattern("[0-9]{3}(?=(?:[0-9]{3})*(?![0-9]))"), "merged_with_next"))
    ),
    "zonos3": PreTokenizer(_any_of(_THREE_DIGITS, r" ?[^\s\p{L}\p{N}]{2,}[\r\n/]*| +(?!\S)")),
    "exaone-moe": PreTokenizer(
        _any_of(
            _CONTRACTION,
            _PREFIX + r"\p{L}(?: ?\p{L}|\p{M})*",
            r"\p{N}| ?[^\s\p{L}\p{N}]+[\r\n/]?",
            _WHITESPACE,
        )
    ),
    "raon": PreTokenizer(
        _any_of(
            f" ?{_HAN_AND_KANA}+",
            rf" ?{_RAON_LETTER}(?: ?{_RAON_LETTER}|\p{{M}})*",
            *(_THOUSANDS, _SYMBOLS_AND_SLASHES, _WHITESPACE),
        ),
        normalizers=(UnicodeForm("NFC"),),
    ),
    # BPE over characters
    "gemma4 granite-embed-multi-311m": PreTokenizer(
        _LINES, spelling="marked", insists_on_bos=True, whole_line_breaks=True
    ),
    "mmbert": PreTokenizer(_LINES, spelling="marked", prepend_scheme="always", whole_line_breaks=True),
    "sarvam-moe domyn-small": PreTokenizer(_LINES, spelling="marked"),
    "whitespace": PreTokenizer(_splits(r"\S+"), spelling="plain"),
    "soprano": PreTokenizer(
        (_DIGIT, *_splits(r"\s+|[\p{L}\p{N}_]+|[^\p{L}\p{N}_\s]+")),
        normalizers=(Replace(Pattern(r"\s+"), " "), MapChars("lowercase")),
        spelling="plain",
        has_unknown=True,
    ),
}

PRE_TOKENIZERS = {name: family for names, family in _FAMILIES.items() for name in names.split()}
