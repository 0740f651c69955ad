"""Truncating, chunking and streaming. Each is handed the tokenizer that it works with."""
