"""One module a format, imported when a file needs it.

A module has `records(source)`, or `batches(source)` where documents come by a way of their own, or both. It
reports bad records to its `Source`, and holds no more than a block and a record at a time.
"""
