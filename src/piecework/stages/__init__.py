"""A complete tokenizer in plain Python: the definition that the kernels must match.

It also runs whatever has no kernel, and it alone knows where in the original text each token came from.
`pipeline` joins the stages; each other module is one stage.
"""
