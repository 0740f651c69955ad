"""Why a text splits as it does. `explain` runs the stages one step at a time, and keeps what each did.

No algorithm is written again here: the models log their own steps, and the work of normalizers and splitters
is read from their alignments.
"""

from piecework.explaining.record import explain
from piecework.explaining.trace import Trace

__all__ = ["Trace", "explain"]
