"""Sound files of every format, made up from a `random.Random`."""
