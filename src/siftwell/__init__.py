"""Ask a question; get a report in which every sentence rests on a quote.

Names are imported when first used, so that `siftwell.fusion` and `--help` load no model and no HTTP client.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from siftwell.errors import InputError, SiftwellError

if TYPE_CHECKING:
    from siftwell.api.asking import ask, ask_async, ask_events
    from siftwell.api.checking import check, check_async, check_report, check_report_async
    from siftwell.api.computing import sql, sql_async, tables, tables_async
    from siftwell.api.history import delete_run, history, load_report
    from siftwell.api.indexing import build_index, build_index_async
    from siftwell.api.reading import read, read_async
    from siftwell.api.saved_runs import (
        export_run,
        import_run,
        resume,
        resume_async,
        verify,
        verify_async,
        watch,
        watch_async,
    )
    from siftwell.api.searching import collect, collect_async, search, search_async
    from siftwell.records.report import Report
    from siftwell.report.formats import render

__all__ = [
    "InputError",
    "Report",
    "SiftwellError",
    "ask",
    "ask_async",
    "ask_events",
    "build_index",
    "build_index_async",
    "check",
    "check_async",
    "check_report",
    "check_report_async",
    "collect",
    "collect_async",
    "delete_run",
    "export_run",
    "history",
    "import_run",
    "load_report",
    "read",
    "read_async",
    "render",
    "resume",
    "resume_async",
    "search",
    "search_async",
    "sql",
    "sql_async",
    "tables",
    "tables_async",
    "verify",
    "verify_async",
    "watch",
    "watch_async",
]

_HOMES = {
    "ask": "api.asking",
    "build": "api.indexing",
    "check": "api.checking",
    "collect": "api.searching",
    "read": "api.reading",
    "render": "report.formats",
    "Report": "records.report",
    "search": "api.searching",
    "sql": "api.computing",
    "tables": "api.computing",
    **dict.fromkeys(("delete", "history", "load"), "api.history"),
    **dict.fromkeys(("export", "import", "resume", "verify", "watch"), "api.saved_runs"),
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'siftwell' has no attribute {name!r}")
    return getattr(import_module(f"siftwell.{_HOMES[name.partition('_')[0]]}"), name)


def __dir__() -> list[str]:
    return __all__
