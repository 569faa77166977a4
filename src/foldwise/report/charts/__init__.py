"""One file for each kind of chart in `report.views`."""
