import pytest
from hypothesis import given
from hypothesis import strategies as st

from siftwell.checking.markdown import cited_sentences

A, B = "https://a.example/bridge_(river)?x=1%262", "https://b.example/hall"
ONE, TWO = "The bridge opened in 1932.", "The hall was built in 1910."
one, two = ONE[:-1], TWO[:-1]

STYLES = {
    "aside": f"{one} ([Venn, 2020]({A})). {two} ([Brandt]({B})).\n\n## References\n\nVenn (2020). [Bridge]({A})",
    "aside after the stop": f"{ONE} ([a.example]({A})) {TWO} ([b.example]({B}))",
    "link after the stop": f"{ONE} [Bridge history]({A})\n{TWO} [Town guide]({B})",
    "words as links": f"The [bridge]({A}) opened in **1932**. The hall was [built in 1910][hall].\n\n[hall]: {B}",
    "numbered": f"{one} [1]. {TWO}[2]\n\n**Sources**\n\n1. Bridge. {A}.\n2. [Hall]({B})",
    "numbered, no heading": f"{one}[1]. {two}[2].\n\n[1] {A}\n[2] {B}",
    "next line": f"{one} [1]. {two} [3].\n\n[1, 2] The old bridge\n   URL: {A}\n\n[3] Hall\n   URL: {B}",
    "definitions": f"{one} [1]. {two} [2].\n\n[1]: {A}\n[2]: <{B}> 'Hall'",
    "footnotes": f"{ONE}[^venn] {TWO}[^2]\n\n[^venn]: See {A}\n[^2]: [Hall]({B})",
    "linked numbers": f"{one} [[1]]({A}). {two} [2]({B}).",
    "anchors": f"{one} [[1]](#ref-1). {two} [[2]](#ref-2).\n\n# References\n- [1] {A}\n- [2] {B}",
    "bare": f"- {one} (source: {A}).\n- {TWO} <{B}>",
    "wide brackets": f"{one}【1†L3】. {two}【2】.\n\n## Sources:\n[1] {A}\n[2] {B}",
}


@pytest.mark.parametrize("style", STYLES)
def test_each_style_of_citation_gives_the_same_sentences(style):
    found = cited_sentences(f"# A report on two buildings\n\n{STYLES[style]}\n\n```\nprint(rows[1], 'and more')\n```\n")
    assert [(cited.text, cited.targets) for cited in found] == [(ONE, (A,)), (TWO, (B,))]
    assert found[0].line == 3


@pytest.mark.parametrize("marks", ["[1][2]", "[1, 2]", "[1-2]", "[1], [2]"])
def test_several_sources(marks):
    (cited,) = cited_sentences(f"{one} {marks}.\n\n[1]: {A}\n[2]: {B}")
    assert (cited.text, cited.targets) == (ONE, (A, B))


def test_a_citation_covers_the_sentences_before_it_but_not_after():
    found = cited_sentences(f"{ONE} {two} ([1]({B})). Nobody knows why it stands.")
    assert [(cited.targets, cited.borrowed) for cited in found] == [((B,), True), ((B,), False), ((), False)]


def test_a_number_that_is_never_explained_stays_visible():
    assert cited_sentences(f"{one} [7].")[0].targets == ("[7]",)


def test_a_table_s_row_is_one_claim():
    (cited,) = cited_sentences(f"| name | year |\n|---|---|\n| Orla Bridge | 1932 [1]({A}) |")
    assert (cited.text, cited.targets) == ("Orla Bridge | 1932", (A,))


@given(
    st.lists(st.sampled_from([*"[]()^#|`*\n\x01\x03. 1-", "word ", A, "&#3;", "[1]: ", "## Sources\n"]), max_size=60)
)
def test_any_text_is_read_without_a_mark_left_over(pieces):
    assert all(min(cited.text) >= " " for cited in cited_sentences("".join(pieces)))
