"""Tokenizer files and embedding tables. Whatever loads must run, and the kernels must match the stages."""

import random
import tempfile
from pathlib import Path

from support import small
from support.pipelines import ITEMS

import piecework
from fuzz import REFUSED, Case
from fuzz.agreement import both, check_ids, check_texts, outcome
from fuzz.file import mutate_file, spec_in, write_files
from fuzz.mutation import Mutator
from fuzz.seeds.tokenizers import random_files, random_weights
from piecework import Tokenizer
from piecework.engine import kernel_name, packer
from piecework.engine.compile import compile_image
from piecework.engine.image import Image
from piecework.spec import codec


def seed(rng: random.Random) -> Case:
    if rng.random() < 0.08:
        return {"files": random_weights(rng)}
    files, options = random_files(rng)
    return {"files": files, "options": options, "text": small.random_text(rng, ITEMS, 12)}


def mutate(case: Case, mutator: Mutator) -> None:
    name = mutator.rng.choice(list(case["files"]))
    mutate_file(case["files"][name], mutator, mutator.donor["files"].get(name))


def check(case: Case) -> object:
    with tempfile.TemporaryDirectory() as folder:
        write_files(Path(folder), case["files"])
        if "text" not in case:
            return outcome(_use_weights, Path(folder))
        spec = outcome(spec_in, Path(folder), case["options"])
        packed = outcome(spec_in, Path(folder), case["options"], packer())
    assert packed is spec or codec.dumps(packed) == codec.dumps(spec)
    image = REFUSED if spec is REFUSED else outcome(compile_image, packed, "fuzz")
    return image if image is REFUSED else _use(*both(spec, Image(image), kernel_name()), case["text"])


def _use(tok: Tokenizer, stages: Tokenizer, text: str) -> None:
    tok.info()
    entries = outcome(tok.vocabulary)
    if entries is not REFUSED:
        some = entries[:4] + entries[-24:]
        check_ids(tok, stages, [entry.id for entry in some])
        text += "".join(entry.token[:40] for entry in some)
    for flag in (False, True):
        check_texts(tok, stages, [text, ""], add_special=flag, parse_special=flag)
    short = text[:24]
    assert outcome(lambda: list(tok.explain(short).ids)) in (REFUSED, outcome(tok.encode, short))
    outcome(tok.encode_batch, [short], pairs=[short], add_special=True)
    outcome(tok.sample, short, seed=0)
    outcome(tok.encode_chat, [{"role": "user", "content": short}])


def _use_weights(folder: Path) -> None:
    piecework.embed(piecework.load_embeddings(_BYTES, folder), "a", neighbours=1)


_BYTES = piecework.load("bytes")
