"""What all results share: the summary, its files, findings, and what was assumed."""
