"""Signs that a table would mislead, each with its measured effect."""
