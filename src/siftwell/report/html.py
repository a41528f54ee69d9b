"""The report as one HTML file, which loads nothing, runs nothing and prints well."""

from functools import cache

import jinja2

from siftwell.report.outline import Outline


def html_text(outline: Outline) -> str:
    return _template().render(report=outline) + "\n"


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
