"""`compare` and `select` for tagged sentences, where the sentence is the unit."""
