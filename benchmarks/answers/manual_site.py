"""Asks a manual's questions of the manual as a web site: a file server, and a keyword search engine in front of it.

python benchmarks/answers/manual_site.py path/to/postgresql-doc-15/html ../shared/data/manuals/postgresql.jsonl
"""

import argparse
import functools
import json
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import sets

import siftwell


class Files(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


def engine_for(folder: Path, site: str, home: Path):
    class Engine(Files):
        """Answers as SearXNG does. With no embedder, siftwell's own index is a plain keyword engine."""

        def do_GET(self: BaseHTTPRequestHandler):
            query = parse_qs(urlsplit(self.path).query)["q"][0]
            found = siftwell.search(query, within=[folder], home=home, embedder="./none")["results"]
            results = [
                {
                    "url": f"{site}/{Path(one['doc_id']).relative_to(folder)}",
                    "title": one["title"],
                    "content": one["snippet"],
                }
                for one in found
            ]
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps({"results": results}).encode())

    return Engine


def serve(handler, host: str) -> str:
    server = ThreadingHTTPServer((host, 0), handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://{host}:{server.server_port}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("questions", type=Path)
    parser.add_argument("--shared", type=Path, default=sets.SHARED)
    parser.add_argument("--show", action="store_true", help="print each report")
    arguments = parser.parse_args()
    folder, chosen = arguments.folder.resolve(), sets.QuestionSet("site", (), sets.rows(arguments.questions))
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch)
        siftwell.build_index(folder, embed=False, home=home)
        site = serve(functools.partial(Files, directory=folder), "127.0.0.2")
        source = f"searxng={serve(engine_for(folder, site, home), '127.0.0.3')}"
        settings = {"sources": [source], "archive": "off", "allow_private": True, "model_folder": sets.MODELS}
        results = []
        for question in chosen.questions:
            report = siftwell.ask(question["text"], home=home, **settings)
            results.append(report.to_dict() | {"id": question["id"]})
            if arguments.show:
                print(siftwell.render(report))
    print(sets.score(chosen, results, arguments.shared))


if __name__ == "__main__":
    main()
