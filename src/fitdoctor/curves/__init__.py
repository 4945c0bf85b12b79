"""Learning and validation curves, and both at once."""
