"""Random Specs: those of random tokenizer.json documents, and variants that only SentencePiece files give."""

from dataclasses import replace

from piecework.formats.tokenizer_json import read_tokenizer_json
from piecework.spec.decoders import ReadSentencePieces
from piecework.spec.models import MergeBpe, ScoreBpe, Unigram
from piecework.spec.patterns import TWO_OR_MORE_SPACES, Pattern
from piecework.spec.steps import Prepend, Replace, SentencePieceText
from support.charsmaps import charsmap
from support.pipelines import random_document

RULES = {"\x01": "", "\t": " ", "ﬁ": "fi", "Ａ": "A", "Ａ\u0301": "Á", "▁": " ", "$": " s ", "ab": "c"}


def random_spec(rng):
    if rng.random() < 0.6:
        spec = read_tokenizer_json(random_document(rng), "test")
        squeeze = [Replace(TWO_OR_MORE_SPACES, rng.choice(" ▁"))] * (rng.random() < 0.15)
        return replace(spec, normalizers=(*spec.normalizers, *squeeze))
    document = random_document(rng, rng.choice(["BPE", "BPE", "Unigram"]))
    spec = read_tokenizer_json(document, "test")
    decoder = ReadSentencePieces(dummy_space=rng.random() < 0.7, squeeze_spaces=rng.random() < 0.5)
    model = _sentencepiece_model(rng, spec.model)
    return replace(spec, model=model, normalizers=_normalizers(rng), splitters=(), decoders=(decoder,))


def _normalizers(rng):
    if rng.random() < 0.4:
        return Prepend("▁"), Replace(Pattern(" ", "literal"), "▁")
    step = SentencePieceText(
        charsmap(dict(rng.sample(list(RULES.items()), 5))) if rng.random() < 0.7 else "",
        protected=tuple(rng.sample(["ab", "Ａ", "a b", "$$"], rng.randrange(3))),
        squeeze_spaces=rng.random() < 0.6,
        dummy_space=rng.choice(["before", "before", "after", "none"]),
        space=rng.choice("▁▁▁ "),
    )
    return (step,)


def _sentencepiece_model(rng, model):
    hidden = tuple(id for token, id in model.vocab.items() if token == "<unk>" or token.startswith("<0x"))
    fallback = len(hidden) == 257
    if isinstance(model, Unigram):
        scale = rng.choice([30, 3000])  # large enough to reach the reset
        scores = tuple(score * scale for score in model.scores)
        return Unigram(model.vocab, scores, 0, min(scores) - 10, fallback, hidden, single_precision=True)
    if rng.random() < 0.3 and not (model.prefix or model.suffix):
        return MergeBpe(model.vocab, model.merges, unknown=0, fuse_unknown=True, byte_fallback=fallback)
    vocab = dict(model.vocab)
    for token in [*"".join(vocab), "▁", "▁▁", "▁▁▁", "▁a"]:
        vocab.setdefault(token, len(vocab) + 50)  # past any added token
    scores = tuple(float(-rng.randrange(rng.choice([3, 1000]))) for _ in range(len(vocab) + 50))
    return ScoreBpe(vocab, scores, 0, fallback, hidden)
