"""From predictions or scores to values, intervals, tests and standings. Every verb's figures come from here."""
