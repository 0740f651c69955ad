#!/usr/bin/env python3
"""Train the same vocabulary with piecework and its peers: wall time, peak memory, compression.

    python train_side_by_side.py bpe --corpus prose,world

Each trainer runs in a fresh process, from one text file to a saved vocabulary, with no normalization.
Compression is bytes per token on every twentieth document, which training never sees; higher is
better. The ratio is piecework's speed over the fastest peer's: above 1 is ahead.
"""

import argparse
import functools
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from side_by_side import peak_mb, read_corpus

Counter = Callable[[str], int]
GPT2_PATTERN = r"""'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+"""


def _saved_counter(file: Path) -> Counter:
    """Count with the tokenizer.json beside `file`, loading it only once timing is over."""

    @functools.cache
    def load() -> Any:
        from tokenizers import Tokenizer

        return Tokenizer.from_file(str(file.with_suffix(".json")))

    return lambda text: len(load().encode(text, add_special_tokens=False).ids)


def piecework(algorithm: str, file: Path, size: int) -> Counter:
    import piecework

    split = "gpt2" if algorithm == "bpe" else None
    tok = piecework.train(files=[file], algorithm=algorithm, vocab_size=size, split=split)
    tok.save(file.with_suffix(".json"), force=True, allow_differences=True)
    return _saved_counter(file)


def tokenizers(algorithm: str, file: Path, size: int) -> Counter:
    from tokenizers import Tokenizer, models, pre_tokenizers, trainers

    if algorithm == "bpe":
        tok = Tokenizer(models.BPE())
        tok.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
        trainer = trainers.BpeTrainer(vocab_size=size, initial_alphabet=pre_tokenizers.ByteLevel.alphabet())
    else:
        tok = Tokenizer(models.WordPiece())
        tok.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
        trainer = trainers.WordPieceTrainer(vocab_size=size, special_tokens=["[UNK]"])
    tok.train([str(file)], trainer)
    tok.save(str(file.with_suffix(".json")))
    return _saved_counter(file)


def gigabpe(algorithm: str, file: Path, size: int) -> Counter:
    import gigabpe

    gigabpe.train_tokenizer([str(file)], size, str(file.with_suffix(".json")), pretokenizer="bytelevel")
    return _saved_counter(file)


def rustbpe(algorithm: str, file: Path, size: int) -> Counter:
    import rustbpe

    tok = rustbpe.Tokenizer()
    with file.open(encoding="utf-8") as lines:
        tok.train_from_iterator(iter(lambda: "".join(lines.readlines(4000)), ""), size, pattern=GPT2_PATTERN)
    return lambda text: len(tok.encode(text))


def sentencepiece(algorithm: str, file: Path, size: int) -> Counter:
    import sentencepiece

    sentencepiece.SentencePieceTrainer.train(  # set up to lose nothing, as piecework's default does
        input=file,
        model_prefix=file.with_suffix(""),
        vocab_size=size,
        byte_fallback=True,
        max_sentence_length=1 << 16,
        normalization_rule_name="identity",
        remove_extra_whitespaces=False,
        allow_whitespace_only_pieces=True,
    )
    tok = sentencepiece.SentencePieceProcessor(model_file=str(file.with_suffix(".model")))
    return lambda text: len(tok.encode(text))


TRAINERS = {
    "bpe": [tokenizers, gigabpe, rustbpe, piecework],
    "wordpiece": [tokenizers, piecework],
    "unigram": [sentencepiece, piecework],
}


def measure(name: str, algorithm: str, folder: Path, size: int) -> dict[str, float]:
    began = time.perf_counter()
    count = globals()[name](algorithm, folder / "train.txt", size)
    seconds, rss = time.perf_counter() - began, peak_mb()
    held_out = json.loads((folder / "held_out.json").read_text())
    compression = sum(len(text.encode()) for text in held_out) / sum(map(count, held_out))
    return {"seconds": seconds, "rss": rss, "compression": compression}


def compare(algorithm: str, corpus: str, megabytes: float, size: int) -> float:
    texts = read_corpus(corpus, megabytes)
    results = {}
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "held_out.json").write_text(json.dumps(texts[::20]))
        Path(folder, "train.txt").write_text("".join(t for i, t in enumerate(texts) if i % 20), "utf-8")
        for trainer in TRAINERS[algorithm]:
            child = [sys.executable, __file__, "--child", trainer.__name__, algorithm, folder, str(size)]
            done = subprocess.run(child, capture_output=True, text=True)
            if done.returncode:
                print(
                    f"  {trainer.__name__} failed: {done.stderr.strip().splitlines()[-1:]}", file=sys.stderr
                )
            else:
                results[trainer.__name__] = json.loads(done.stdout.splitlines()[-1])
    cells = [
        f"{n} {r['seconds']:.1f} s {r['rss']:.0f} MB {r['compression']:.3f} B/token"
        for n, r in results.items()
    ]
    ours = results.pop("piecework", None)
    ratio = min(r["seconds"] for r in results.values()) / ours["seconds"] if ours else 0.0
    if ours and ours["compression"] < 0.99 * max(r["compression"] for r in results.values()):
        cells.append("piecework compresses over 1% worse, so its time does not count")
        ratio = 0.0
    if ours and ours["rss"] > min(results.values(), key=lambda r: r["seconds"])["rss"]:
        cells.append("piecework needs more memory than the fastest peer, so its time does not count")
        ratio = 0.0
    print(f"train {algorithm} {corpus}: {' | '.join(cells)} | ratio {ratio:.2f}", flush=True)
    return ratio


def main() -> None:
    if sys.argv[1:2] == ["--child"]:
        name, algorithm, folder, size = sys.argv[2:]
        return print("\n" + json.dumps(measure(name, algorithm, Path(folder), int(size))))
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("algorithm", choices=TRAINERS)
    parser.add_argument("--corpus", default="prose")
    parser.add_argument("--mb", type=float, default=90)
    parser.add_argument("--vocab-size", type=int, default=32_000)
    parser.add_argument("--at-least", type=float, default=0, help="exit 1 if a ratio is lower")
    args = parser.parse_args()
    lowest = min(compare(args.algorithm, c, args.mb, args.vocab_size) for c in args.corpus.split(","))
    print(f"lowest ratio {lowest:.2f}")
    sys.exit(lowest < args.at_least)


if __name__ == "__main__":
    main()
