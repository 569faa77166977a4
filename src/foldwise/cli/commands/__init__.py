"""One module for each command, with its `OPTIONS` and its function `run`."""
