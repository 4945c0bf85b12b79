"""Where the error lives, why, and which rows look wrong."""
