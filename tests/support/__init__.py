"""What the tests share: real vocabularies, and the references that define the right answers."""
