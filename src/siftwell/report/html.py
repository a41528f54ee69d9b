"""The report as one HTML file, which loads nothing, runs nothing and prints well."""

from functools import cache

import jinja2

from siftwell.report.blocks import columns_in, figure_columns, is_figure, runs_of, text_of
from siftwell.report.layout import Layout


def html_text(layout: Layout) -> str:
    helpers = {helper.__name__: helper for helper in (columns_in, figure_columns, is_figure, runs_of, text_of)}
    return _template().render(report=layout, **helpers) + "\n"


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("siftwell.report", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template("report.html")
