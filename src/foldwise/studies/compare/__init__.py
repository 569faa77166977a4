"""Fixed models on the same rows: scores with intervals, paired differences, thresholds."""
