"""Changes to the given model, and the searches that propose them."""
