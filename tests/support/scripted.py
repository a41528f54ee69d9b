"""A language model that plays a script, behind a real server.

A turn is a list of tool calls, a draft, a Response, or a function from the request's text to one of those. In any of
them, <<some words>> stands for the id of the passage or link that shows those words in that very request.
"""

import json
import re
from contextlib import suppress

from siftwell.api.asking import ask
from tests.support.llm import CHAT, streamed, whole
from tests.support.server import Response

_STEPS = {"You plan": "plan", "You judge": "judge", "You write the next": "refine", "You check": "review"}
_STEPS["You fill"] = "each"


def search(query, **more):
    return ("search", {"query": query, **more})


def read(id, **more):
    return ("read", {"id": id, **more})


def records_in(text):
    for line in text.split("\n"):
        with suppress(ValueError):
            if isinstance(record := json.loads(line), dict):
                yield record


def confirming(shown, **findings):
    """A review that copies each sentence's first passage and calls it stated, but for `findings`, as in n2={...}."""
    records = [record for record in records_in(shown) if record.get("n")]
    texts = {passage["id"]: passage["text"] for record in records for passage in record.get("passages", ())}
    return {
        "sentences": [
            {"n": record["n"], "quotes": [texts[id] for id in record.get("cites", ())[:1]], "verdict": "stated"}
            | findings.get(f"n{record['n']}", {})
            for record in records
        ]
    }


def text_of(message):
    content = message.get("content") or message.get("text", "")
    return content if isinstance(content, str) else "\n".join(map(text_of, content))


class ScriptedModel:
    """`turns` are the main conversation's, `parts` each part's by its heading, and `steps` the replies in JSON."""

    def __init__(self, server, provider="ollama"):
        self.server, self.provider = server, provider
        self.turns, self.parts, self.steps = [], {}, {"review": confirming}
        self.asked = []  # (step or part, system prompt, all that it was shown)
        server.routes[CHAT[provider]] = self._chat

    def ask(self, question, **settings):
        return ask(question, **self.settings | settings)

    @property
    def settings(self):
        return {"llm": f"{self.provider}:tiny", "llm_url": self.server.url(), "archive": "off"}

    @property
    def called(self):
        return [name for name, _, _ in self.asked]

    def shown(self, name="main"):
        return [text for called, _, text in self.asked if called == name][-1]

    def _chat(self, request):
        body = request.json()
        system = text_of({"content": body.get("system") or body["messages"][0]["content"]})
        shown = "\n".join(text_of(one) for one in body["messages"] if one["role"] in ("user", "tool"))
        if step := next((step for opening, step in _STEPS.items() if system.startswith(opening)), None):
            self.asked.append((step, system, shown))
            reply = _resolved(self.steps[step], shown)
            return reply if isinstance(reply, Response) else whole(self.provider, _written(reply))
        part = next((one["your_part"] for one in records_in(shown) if "your_part" in one), None)
        self.asked.append((part or "main", system, shown))
        script = self.parts[part] if part else self.turns
        at = sum(one["role"] == "assistant" for one in body["messages"])
        turn = _resolved(script[min(at, len(script) - 1)], shown)
        if isinstance(turn, Response):
            return turn
        return streamed(self.provider, turn) if isinstance(turn, str) else streamed(self.provider, calls=turn)


def _written(reply):
    return reply if isinstance(reply, str) else json.dumps(reply)


def _resolved(turn, shown):
    turn = turn(shown) if callable(turn) else turn
    if isinstance(turn, Response):
        return turn

    def id_of(found):
        records = [(record["id"], record["text"]) for record in records_in(shown) if "text" in record]
        records += re.findall(r"^@ \[(P\d+)\](.*?)(?=^@ |^=== |^\{|\Z)", shown, re.MULTILINE | re.DOTALL)
        links = re.findall(rf"\[(L\d+)\] {re.escape(found[1])}(?:;|$)", shown, re.MULTILINE)
        passages = [id for id, text in records if found[1] in text]
        return [*links, *passages, "P9999"][0]

    return json.loads(re.sub("<<(.+?)>>", id_of, json.dumps(turn, ensure_ascii=False)))
