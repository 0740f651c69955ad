"""From a Spec to bytes, one module a format. Equal Specs give equal bytes.

A writer returns the nearest thing that its format can hold, and names each rule that it could not keep. Where
nothing is near, it raises `UnsupportedError`. It touches no file: `saving` checks the bytes and stores them.
"""
