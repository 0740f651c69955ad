"""Questions about tokenizers and texts. Each answer is plain data; `report` draws it."""
