"""Find out why a model underperforms and what to do next."""
