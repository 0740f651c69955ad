"""Other tools' files to a Spec, one module a format. Readers take bytes, and never touch the network."""
