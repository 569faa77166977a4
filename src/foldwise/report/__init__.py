"""Results as text, charts, pages and exported tables. Nothing here computes a statistic."""
