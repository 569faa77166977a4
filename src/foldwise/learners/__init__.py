"""Learners: estimators with their search spaces, the catalogue, preprocessing and parameter paths."""
