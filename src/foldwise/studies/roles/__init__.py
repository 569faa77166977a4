"""Which column of a table plays which role: what `data=` means, for every verb."""
