"""The diagnosis: remedies, the verdict, the final test, and the budget plan."""
