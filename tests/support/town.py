"""A small invented world, as notes and as web sites, with one fact that takes two steps to reach."""

import json
from contextlib import ExitStack, contextmanager

from siftwell.text.words import terms
from tests.support.server import Server

BRIDGE_QUESTION = "Where was the architect of the Harlow Viaduct born?"

PAGES = {
    "Harlow Viaduct": "The Harlow Viaduct is a railway bridge over the river Esk, opened in 1911. It was designed by "
    "the architect Ilse Brandvold and has nineteen arches of red sandstone. The viaduct is 412 metres long.",
    "Ilse Brandvold": "Ilse Brandvold (1868 to 1940) was a Norwegian builder of bridges and lighthouses. She grew up "
    "in a family of fishermen. She was born in Tromsø, and she studied in Dresden before she moved to Scotland.",
    "Esk Valley Railway": "The Esk Valley Railway runs from Whitmoor to the coast and crosses the Harlow Viaduct. "
    "Trains leave every hour in summer, and a return ticket costs 14 pounds. Bicycles travel free of charge.",
    "Walks near Harlow": "A footpath leads under the Harlow Viaduct and along the river to the old mill. The walk "
    "takes about two hours, and it is muddy after rain. Dogs must be kept on a lead where sheep are grazing.",
    "Harlow in pictures": "Photographers like the Harlow Viaduct best at dawn, when mist lies in the valley. The "
    "finest view is from the churchyard on the hill, where a bench has been placed beside the yew tree.",
    "Sourdough bread": "Sourdough needs only flour, water and salt. Feed the starter the evening before, and bake the "
    "loaf for forty minutes at 230 degrees. Let it cool on a rack for an hour before you cut it.",
}


def write_notes(folder, pages=PAGES):
    folder.mkdir(parents=True, exist_ok=True)
    for title, text in pages.items():
        (folder / f"{title}.md").write_text(f"# {title}\n\n{text}\n", encoding="utf-8")
    return folder


def html(title, text):
    return f"<!doctype html><html><head><title>{title}</title></head><body><article><h1>{title}</h1><p>{text}</p>"


class Web:
    """Each page on a site of its own, and a search server that lists the pages sharing two words with a query."""

    def __init__(self, sites, pages):
        self.sites, self.pages = sites, pages
        self.search = None

    def answer(self, request):
        wanted = set(terms((request.query | request.form)["q"]))
        shared = {title: len(wanted & set(terms(f"{title} {text}"))) for title, text in self.pages.items()}
        titles = sorted(
            (title for title in shared if shared[title] >= min(2, max(shared.values()))),
            key=lambda title: -shared[title],
        )
        return {
            "results": [{"url": self.url(title), "title": title, "content": self.pages[title][:90]} for title in titles]
        }

    def url(self, title):
        return self.sites[title].url("/page")

    @property
    def queries(self):
        return [(request.query | request.form)["q"] for request in self.search.requests]

    @property
    def settings(self):
        sources = [f"searxng={self.search.url('')}"]
        return {
            "sources": sources,
            "allow_private": True,
            "archive": "off",
            "browser": "off",
            "requests_per_second": 50,
        }

    @property
    def flags(self):
        return ["--source", self.settings["sources"][0], "--allow-private", "--archive", "off"]


@contextmanager
def web(pages=PAGES):
    with ExitStack() as servers:
        sites = {
            title: servers.enter_context(Server({"/page": html(title, text)}, f"127.0.0.{number}"))
            for number, (title, text) in enumerate(pages.items(), 11)
        }
        world = Web(sites, pages)
        world.search = servers.enter_context(Server({"/search": world.answer}, "127.0.0.10"))
        yield world


def said(report):
    return " ".join(statement.text for statement in report.statements)


def report_of(process):
    assert "Traceback" not in process.stderr
    return json.loads(process.stdout)
