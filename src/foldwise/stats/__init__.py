"""Tests and intervals on plain numbers. Nothing here fits a model."""
