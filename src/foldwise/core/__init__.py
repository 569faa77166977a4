"""The nouns that every layer shares, and the one boundary at which input is checked."""
