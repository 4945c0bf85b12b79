"""Signs that a table would mislead. Each check reads the data and fits no model."""
