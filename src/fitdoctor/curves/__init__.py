"""Learning and validation curves, the surface, the decomposition and the forecast."""
