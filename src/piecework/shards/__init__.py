"""Token files for training a model."""
