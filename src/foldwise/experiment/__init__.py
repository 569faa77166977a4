"""Running learners on splits: the one fit loop, tuning, executors and the run folder."""
