"""One module a format, imported when a file needs it.

Each has `batches(source)`, which yields the documents, and all but `text` have `records(source)`. A module
reports bad records to its `Source`, and holds no more than a block and a record at a time.
"""
