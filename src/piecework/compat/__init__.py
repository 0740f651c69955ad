"""Other libraries' APIs on Piecework's engine, so that switching is one changed import."""
