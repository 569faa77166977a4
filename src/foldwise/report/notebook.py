"""A result in Jupyter: its verdict, its tables and its main chart."""

from base64 import b64encode

from foldwise.report.figures import svg_of
from foldwise.report.html import ShownTable, rendered
from foldwise.report.palette import Palette
from foldwise.report.views import Displayable


def notebook_view(result: Displayable) -> str:
    charts = result.charts()
    palette = Palette.of(result.model_names(), charts)
    # As an image, the chart survives the cleaning that an untrusted notebook's HTML is given.
    svg, inches = svg_of(charts[0], palette) if charts else ("", 0)
    return rendered(
        "notebook.html",
        result=result,
        colours=palette.colours,
        tables=[ShownTable.of(table) for table in result.tables() if table.brief and table.rows],
        chart=charts[0] if charts else None,
        image=b64encode(svg.encode()).decode(),
        inches=inches,
    )
