"""From what users hand us (files, folders, standard input) to text and IDs."""
