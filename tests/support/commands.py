"""One small run of every command, with text, names and options outside ASCII."""

import json
import shlex

RECORDS = [{"título": f"Un café número {number}, por favor. 日本語 {number * 7919}"} for number in range(60)]
_READ = "año.jsonl --field título"

WRITING = {
    "train": f"train {_READ} --vocab-size 280 --special-token <ñ> -o out/señal.json --history out/merges",
    "extend": f"extend -t base.json {_READ} --add 5 -o out/más",
    "prune": f"prune -t base.json {_READ} -o out/menos.json --map out/map.json",
    "convert": "convert -t base.json -o out/señal",
    "tokenize": f"tokenize -t base.json {_READ} --eod <ñ> -o out/año",
    "course export": "course export out/año --lesson pieces --language es",
    "compare": f"compare -t base.json -t bytes {_READ} --html out/año.html",
}
"""Each leaves its files in `out`."""
PRINTING = {
    "show": "show -t base.json niño.txt",
    "count": f"count -t base.json {_READ}",
    "explain": "explain -t base.json --text café",
    "embed": "embed -t toy-words --text 'the café'",
    "course": "course --language es",
    "course ask": "course ask '¿Qué es un token?'",
    "budget": "budget -m gpt-4o=base.json niño.txt --csv",
    "truncate": "truncate -t base.json --max-tokens 5 niño.txt",
    "chunk": "chunk -t base.json --max-tokens 9 niño.txt",
    "languages": "languages -t base.json --language es",
    "encode": "encode -t base.json niño.txt --split-on é",
    "decode": "decode -t bytes 195 169",
    "info": "info -t base.json",
    "vocab": "vocab -t base.json é",
    "fetch": "fetch ./base.json",
    "size": f"size {_READ} --max-size 512",
}
COMMANDS = {name: shlex.split(line) for name, line in (WRITING | PRINTING).items()}


def lay_out(folder):
    """The files that the commands read."""
    import piecework

    texts = [record["título"] for record in RECORDS]
    (folder / "año.jsonl").write_text("".join(json.dumps(record) + "\n" for record in RECORDS))
    (folder / "niño.txt").write_text(texts[1], "utf-8")
    piecework.train(texts=texts, vocab_size=270, special_tokens=["<ñ>"]).save(folder / "base.json")


def files_in(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
