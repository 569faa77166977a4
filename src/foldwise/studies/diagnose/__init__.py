"""Why does a model err, and what would help? `verb` joins the parts, each of which also works alone."""
