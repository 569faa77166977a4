"""The verbs and their results."""
