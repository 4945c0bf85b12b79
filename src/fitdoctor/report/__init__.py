"""Terminal, page and plots, drawn from plain summaries. Nothing here computes a statistic."""
