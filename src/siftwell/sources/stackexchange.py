"""Stack Overflow, or the site that `?site=` in the address names. Its pages meet programs with a challenge, so their
answers are read through the API, whichever source found them."""

import datetime as dt
import html
import re
from typing import TYPE_CHECKING, Any

from siftwell.errors import ReadError
from siftwell.net.budget import Budget
from siftwell.reading.site_apis import ApiPage
from siftwell.records.results import Hit, Query, Reply
from siftwell.records.works import Author, Work
from siftwell.results.convert import finite_number
from siftwell.results.markup import plain_line
from siftwell.results.urls import host_of
from siftwell.sources.base import Rate, SourceError
from siftwell.sources.queries import since
from siftwell.sources.web import WebSource, entries, field, reply_of, text_of
from siftwell.text.dates import parse_date

if TYPE_CHECKING:
    from siftwell.net.wire import Response

_NAMES = {
    "stackoverflow.com": "Stack Overflow",
    "serverfault.com": "Server Fault",
    "superuser.com": "Super User",
    "askubuntu.com": "Ask Ubuntu",
    "stackapps.com": "Stack Apps",
    "mathoverflow.net": "MathOverflow",
}
_POST = re.compile(
    rf"https?://(?:www\.)?(?P<site>(?:[\w-]+\.){{0,2}}(?:{'|'.join(map(re.escape, _NAMES))}|stackexchange\.com))"
    r"/(?:a/(?P<answer>\d+)|(?:q|questions)/(?P<question>\d+)(?:/[^/?#]+/(?P<linked>\d+))?)(?!\w)"
)
_HEADING = re.compile(r"<(/?)h[1-6]\b")
_ANSWERS = 5


class StackExchange(WebSource):
    endpoint = "https://api.stackexchange.com/2.3/search/excerpts"
    family = "stackexchange"
    types = ("code", "discussion")
    rate = Rate(10, 1)
    max_words = 8
    key_settings = ("stackexchange_key",)
    quota_advice = "Wait, or set `stackexchange_key` for 10,000 requests a day instead of 300."

    def locate(self, endpoint: str) -> tuple[str, dict[str, str]]:
        url, parameters = super().locate(endpoint)
        return url, {name: value for name, value in parameters.items() if name != "site"}

    async def search(self, query: Query) -> Reply:
        site, start = super().locate(self.endpoint)[1].get("site", "stackoverflow"), since(query)
        asked = {"q": query.text, "sort": "relevance", "fromdate": start and int(start.timestamp())}
        posts = await self._items("search/excerpts", site, asked | {"pagesize": min(query.limit, 100)})
        # A question that nobody has answered has nothing to quote.
        answered = (post for post in posts if post.get("answer_count") != 0 or post.get("answer_id"))
        return reply_of((self._hit(post, site) for post in answered), query)

    def _hit(self, post: dict[str, Any], site: str) -> Hit:
        if not site.endswith((".com", ".net")):
            site += ".com" if f"{site.rpartition('.')[2]}.com" in _NAMES else ".stackexchange.com"
        kind, number = ("a", post["answer_id"]) if post.get("answer_id") else ("q", post.get("question_id"))
        url = number and f"https://{site}/{kind}/{number}"
        # An excerpt names no author, and may be of the question.
        return self.hit(
            url, post.get("title"), post.get("excerpt"), published=post.get("creation_date"), quotable=False
        )

    def serves(self, url: str) -> bool:
        return bool(_POST.match(url))

    async def page(self, url: str, budget: Budget) -> ApiPage | None:
        """The answer that the address names, or the question's best. Its own text is no evidence, and is left out."""
        if not (post := _POST.match(url)):
            return None
        answer_id = post["answer"] or post["linked"]
        method = f"answers/{answer_id}" if answer_id else f"questions/{post['question']}/answers"
        async with self.reading(budget):
            answers = await self._items(method, post["site"], {"filter": "withbody", "sort": "votes", "pagesize": 30})
        if answer_id and not answers:
            raise ReadError("the page is gone: that answer was deleted")
        answers = [
            answer for answer in answers if answer.get("body") and (finite_number(answer.get("score")) or 0) >= 0
        ]
        if not answers:
            raise ReadError("it has no answer, or only those that were voted down")
        answers = sorted(answers, key=lambda answer: not answer.get("is_accepted"))[:_ANSWERS]
        date = parse_date(answers[0].get("creation_date"), dt.datetime.now(dt.UTC).date())
        work = Work(
            "post",
            tuple(dict.fromkeys(map(_author, answers))),
            venue=_NAMES.get(post["site"], post["site"]),
            year=date.year if date else None,
            license=", ".join(
                sorted({plain_line(text_of(answer.get("content_license"))) or "CC BY-SA" for answer in answers})
            ),
        )
        return ApiPage("".join(map(_section, answers)), date=date, work=work)

    async def _items(self, method: str, site: str, params: dict[str, Any]) -> list[dict[str, Any]]:
        body = await self.request_json(
            params | {"site": site, "order": "desc", "key": self.key("stackexchange_key")},
            endpoint=self.endpoint.removesuffix("search/excerpts") + method,
        )
        self.limiter.pause(finite_number(body.get("backoff")) or 0)
        return entries(body, "items")

    def failure(self, response: "Response") -> SourceError:
        body = response.json_or_none()
        message = text_of(field(body, "error_message"))
        if field(body, "error_name") == "throttle_violation":
            wait = re.search(r"(\d+) seconds", message)
            return self.over_quota(response, float(wait[1]) if wait else None)
        if self.key("stackexchange_key") and re.search(r"\bkey\b", message):
            return self.bad_key(response)
        return super().failure(response)


def _author(answer: dict[str, Any]) -> Author:
    name, link = (text_of(field(answer, "owner", part)) for part in ("display_name", "link"))
    return Author(plain_line(name) or "a deleted user", url=link if host_of(link) else "", is_group=True)


def _section(answer: dict[str, Any]) -> str:
    """Under its author's name, and with the anchor that it has on the site, so that each quote credits its own."""
    heading = f"{'Accepted answer' if answer.get('is_accepted') else 'Answer'} by {_author(answer).name}"
    body = _HEADING.sub(r"<\1h3", text_of(answer["body"]))
    return f'<h2 id="{html.escape(text_of(answer.get("answer_id")))}">{html.escape(heading)}</h2><div>{body}</div>'
