import pytest
from hypothesis import given
from hypothesis import strategies as st

from siftwell.results.urls import host_of, registered_domain, unwrap, url_key


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("https://a.example/x", "HTTP://WWW.A.example:80/x/#part"),
        ("https://a.example/", "https://a.example/index.html"),
        ("https://a.example/x?b=2&a=1", "https://a.example/x?a=1&utm_source=feed&b=2&fbclid=z"),
        ("https://a.example/~é?q=a+b", "https://a.example/%7e%C3%A9?q=a%20b"),
        ("https://en.wikipedia.org/wiki/Tide", "https://en.m.wikipedia.org/wiki/Tide"),
        ("https://bücher.example/", "https://xn--bcher-kva.example"),
        ("https://doi.org/10.1/AB", "http://dx.doi.org/10.1%2Fab"),
        ("https://arxiv.org/abs/2403.00001", "https://arxiv.org/pdf/2403.00001v2.pdf"),
    ],
)
def test_one_page(first, second):
    assert url_key(first) == url_key(second)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("https://a.example/?q=a%26b", "https://a.example/?q=a&b"),
        ("https://a.example/a%2Fb", "https://a.example/a/b"),
        ("https://a.example/Page", "https://a.example/page"),
        ("https://a.example/?id=1", "https://a.example/?id=2"),
        ("https://a.example/x?ref=main", "https://a.example/x?ref=dev"),
        ("https://a.example/%B0%A1", "https://a.example/%B0%A2"),
        ("https://a.example/#/one", "https://a.example/#/two"),
        ("https://a.example:8080/", "https://a.example/"),
        ("https://en.wikipedia.org/wiki/Tide", "https://it.wikipedia.org/wiki/Tide"),
    ],
)
def test_two_pages(first, second):
    assert url_key(first) != url_key(second)


@pytest.mark.parametrize(
    "wrapped",
    [
        "//duckduckgo.com/l/?uddg=https%3A%2F%2Fa.example%2F%3Fq%3Da%2526b&rut=1",
        "https://www.google.co.uk/url?sa=t&q=&url=https%3A%2F%2Fa.example%2F%3Fq%3Da%2526b",
        "https://www.bing.com/ck/a?!&&p=1&u=a1aHR0cHM6Ly9hLmV4YW1wbGUvP3E9YSUyNmI&ntb=1",
        "https://r.search.yahoo.com/_ylt=1/RU=https%3a%2f%2fa.example%2f%3fq%3da%2526b/RK=2/RS=3",
        "https://a.example/?q=a%26b",
    ],
)
def test_wrappers(wrapped):
    assert unwrap(wrapped) == "https://a.example/?q=a%26b"


@pytest.mark.parametrize("url", ["https://a.example/url?q=https://b.example/", "https://google.com/url?q=javascript:1"])
def test_what_is_no_wrapper_stays(url):
    assert unwrap(url) == url


def test_registered_domains():
    urls = ("https://news.bbc.co.uk/x", "https://me.github.io/", "http://127.0.0.1:80/", "notes/a.md", "file:///a.md")
    assert list(map(registered_domain, urls)) == ["bbc.co.uk", "me.github.io", "127.0.0.1", "", ""]


@given(st.text() | st.text("htps:/[]@.%?#&=a1é\\").map("https://".__add__))
def test_any_text_is_handled(url):
    assert unwrap(unwrap(url)) == unwrap(url)
    assert host_of(url) or url_key(url) == url
