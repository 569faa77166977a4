"""One file for each kind of chart in `studies.views`."""
