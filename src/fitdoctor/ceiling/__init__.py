"""What any model is measured against: the best naive guess, and the best blend of strong models."""
