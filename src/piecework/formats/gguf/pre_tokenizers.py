"""What the names in `tokenizer.ggml.pre` stand for. The patterns are in llama.cpp, not in the file."""

from typing import NamedTuple

from piecework.spec import patterns
from piecework.spec.patterns import Pattern
from piecework.spec.steps import Digits, Split, Splitter


class PreTokenizer(NamedTuple):
    splitters: tuple[Splitter, ...]
    whole_words: bool = False
    adds_bos: bool = False
    """Unless the file says otherwise."""
    has_default_bos: bool = True


def _splits(*sources: str) -> tuple[Splitter, ...]:
    return tuple(Split(Pattern(source)) for source in sources)


_GPT2, _LLAMA3, _QWEN = Split(patterns.GPT2), Split(patterns.LLAMA3), Split(patterns.QWEN)
_DIGIT = Digits(individual=True)
_CONTRACTION = "'(?:[sStTmMdD]|[rRvV][eE]|[lL][lL])"
_PREFIX = r"[^\r\n\p{L}\p{N}]?"
_WHITESPACE = r"\s*[\r\n]+|\s+(?!\S)|\s+"
_BLOOM = _splits(r" ?[^\s()|.,!?…。，、।۔،]+")


def _by_ascii_case(ending: str, digits: str) -> tuple[Splitter, ...]:
    """llama.cpp's stand-in for the patterns that split by case: beyond ASCII, a letter has both cases."""
    upper, lower = r"[\p{L}\p{M}&&[^a-z]]", r"[\p{L}\p{M}&&[^A-Z]]"
    words = f"{_PREFIX}{upper}*{lower}+{ending}|{_PREFIX}{upper}+{lower}*{ending}"
    return _splits(rf"{words}|{digits}| ?[^\s\p{{L}}\p{{N}}]+[\r\n/]*|{_WHITESPACE}")


_FAMILIES = {
    "default": PreTokenizer((*_splits(r"[\p{P}$+<=>^~|]+"), _GPT2, *_splits(r"\p{N}+", "[0-9]{3}"))),
    "gpt-2 phi-2 mpt olmo jais trillion granite-docling gigachat mellum modern-bert exaone4 a.x-4.0 "
    "roberta-bpe jina-es jina-de jina-v1-en jina-v2-es jina-v2-de jina-v2-code": PreTokenizer((_GPT2,)),
    "llama3 llama-v3 llama-bpe falcon3 falcon-h1 midm-2.0 lfm2 jina-v5-nano": PreTokenizer(
        (_LLAMA3,), True, True
    ),
    "dbrx smaug-bpe": PreTokenizer((_LLAMA3,)),
    "chatglm-bpe": PreTokenizer((_LLAMA3,), has_default_bos=False),
    "glm4 glm5": PreTokenizer((_LLAMA3,), whole_words=True, has_default_bos=False),
    "qwen2 deepseek-r1-qwen stablelm2 megrez hunyuan solar-open grok-2 kormo f2llmv2 domyn-edge "
    "bailingmoe bailingmoe2 llada-moe": PreTokenizer((_QWEN,)),
    "qwen35": PreTokenizer(
        _splits(
            _CONTRACTION
            + "|"
            + _PREFIX
            + r"[\p{L}\p{M}]+|\p{N}| ?[^\s\p{L}\p{M}\p{N}]+[\r\n]*|"
            + _WHITESPACE
        )
    ),
    "starcoder refact command-r smollm codeshell exaone minerva-7b mellum2": PreTokenizer((_DIGIT, _GPT2)),
    "falcon": PreTokenizer((*_splits(r"[\p{P}$+<=>^~|`]+"), _GPT2, *_splits("[0-9]{3}"))),
    "deepseek-coder": PreTokenizer(
        (
            *_splits(r"[\r\n]", r"\s?\p{L}+", r"\s?\p{P}+", r"[\x{800}-\x{9FA5}\x{AC00}-\x{D7FF}&&\S]+"),
            _DIGIT,
        )
    ),
    "deepseek-v3 hunyuan-dense joyai-llm hy_v4": PreTokenizer(
        _splits(
            r"\p{N}{1,3}",
            r"[\x{4E00}-\x{9FA5}\x{3040}-\x{30FF}]+",
            r"[!-/:-@\[-`{-~][A-Za-z]+|[^\r\n\p{L}\p{P}\p{S}]?[\p{L}\p{M}]+| ?[\p{P}\p{S}]+[\r\n]*|"
            + _WHITESPACE,
        )
    ),
    "tekken pixtral": PreTokenizer(_by_ascii_case("", r"\p{N}"), True, True),
    "gpt-4o llama4 minimax-m2 kanana2 talkie": PreTokenizer(
        _by_ascii_case(f"(?:{_CONTRACTION})?", r"\p{N}{1,3}")
    ),
    "bloom poro-chat gpt3-finnish": PreTokenizer(_BLOOM),
    "viking": PreTokenizer((*_BLOOM, _DIGIT)),
}

PRE_TOKENIZERS = {name: family for names, family in _FAMILIES.items() for name in names.split()}
