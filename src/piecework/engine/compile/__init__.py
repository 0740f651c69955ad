"""From a Spec to the tables that the kernels run on. Each module compiles one kind of stage."""

from piecework.engine.base import Summary
from piecework.engine.compile.chains import encoders
from piecework.engine.compile.decoder import decoder_part
from piecework.engine.image import pack
from piecework.gc_pause import gc_paused
from piecework.spec import Spec, codec
from piecework.stages.decode import text_of
from piecework.stages.sharing import sharing


@gc_paused()
@sharing()
def compile_image(spec: Spec, format: str, key: str = "") -> bytes:
    dumped, fingerprint = codec.dump_and_fingerprint(spec)
    # Where Python's own way with bad bytes is not this tokenizer's, the kernel hands them back.
    errors = "replace" if text_of(spec.decoders, b"\xe2\x82") == "\ufffd" else "strict"
    summary = Summary.of(spec, format, fingerprint)
    facts = {"key": key, "summary": summary, "spec": dumped}
    return pack(facts | {"decoder": decoder_part(spec), "decode_errors": errors} | encoders(spec))
