"""Timings and simulations. They take minutes, so the tests do not run them."""
