"""Learners without a target, judged on held-out rows: which learner, and of what size."""
