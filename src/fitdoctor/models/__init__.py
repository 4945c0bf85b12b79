"""The catalogue of models, their knobs, and encoding."""
