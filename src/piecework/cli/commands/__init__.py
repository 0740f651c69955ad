"""One module a command. Each defines `command`, and is imported only when that command runs."""
