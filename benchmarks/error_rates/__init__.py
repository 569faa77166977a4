"""How often the verdicts of `select` and `rank` are false alarms, and how often they find a real difference."""
