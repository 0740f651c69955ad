"""Results as lines of text that are safe to print. Nothing here writes to a stream."""
