"""Whether a question is about all the documents, and what each of them is then asked."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from siftwell.research import lexicon
from siftwell.research.names import proper_names
from siftwell.research.question import without_framing
from siftwell.research.terms import bag
from siftwell.text.folding import fold_name

_KIND = r"(?:(?:of )?(?:the|these|those|my|our) )?(?:\d+ )?(?P<kind>[a-z-]+)(?: (?P<head>[a-z-]+))?"
_EACH = re.compile(
    rf"(?:\b(?:in|of|for|under|across|from|by) )?\b(?:each|every|all|per|across)(?: all)? {_KIND}(?:['’]s?)?",
    re.IGNORECASE,
)
_OF_THEM = re.compile(rf"\b(?:in|of|for|from) (?=the|those|my|our){_KIND}", re.IGNORECASE)
_ORDER = re.compile(
    r"^(?:compare|list|tabulate|extract|(?:give me|make|show(?: me)?) a (?:table|list) of) (?:(?:on|by) )?",
    re.IGNORECASE,
)
_IN_ALL = re.compile(
    r"^(?:what(?: is| was|['’]s) )?(?:the )?(?:total|sum|combined|average|mean)\b(?: of(?: the)?)?", re.IGNORECASE
)
_EXTREME = re.compile(rf"(?i)^(?:which|what) {_KIND} (?:has|have|had) the (?:most|least|\w{{3,}}est) (?P<rest>.+)")
_WHO = re.compile(r"(?i)^who (?:has|(know|speak)s) ")
_SEVERAL = re.compile(rf"{_ORDER.pattern}|what (?:are|were) |{_IN_ALL.pattern}", re.IGNORECASE)
_POSSESSIVE = re.compile("^['’]s?")
_FIELD = re.compile(r"""(?m)^[\w ]{1,30}(?=: )|(?<=\(the )["“]?[A-Z]\w+""")  # or what a party is called
_WHICH = re.compile(
    r"^(?:(?:in|for|under) )?(?:how many|count|which|what|list|find|show(?: me)?"
    rf"|(?P<whether>do|does|are|is)(?: there)? (?:any|all|every|each))(?: all)? {_KIND}",
    re.IGNORECASE,
)
_NO_TEST = re.compile(r"(?i)(?:are there|do (?:we|i) have)?(?: in (?:all|total))?")
_OF_CONTENTS = re.compile(r"(?i)(?:that |which )?(?:mention|say|state|contain|cover|discuss|talk|refer|name)")
_VERB = re.compile(
    r"^(?:(?:that|which|do|does|are|is|there) )*"
    r"(?:(?:have|has|with|contains?|includes?|mentions?|says?|states?) )?(?:an?y? )?",
    re.IGNORECASE,
)
_LACKING = re.compile(
    r"^(?:(?:that|which) )?(?:(?:have|has|with|contains?|includes?) no|lacks?|without"
    r"|(?:are |is )?missing|(?:are|is) silent on"
    r"|(?:do|does)(?: not|n['’]t) (?:have|contain|include|mention|say anything about)) (?:an?y? )?",
    re.IGNORECASE,
)
_ANY_DOCUMENT = re.compile("(?i)(?:document|file|pdf|doc)s?")  # not by stems, which make a file of a filing
_KINDS = [  # what people call the documents of a pile, and the words by which their openings show what they are
    (bag(called, "en"), bag(signs or called, "en"))
    for called, signs in (
        ("contract agreement lease licence license", ""),
        ("paper study article", "paper study article abstract"),
        ("report filing company firm", "report filing company annual"),
        ("cv cvs resume résumé candidate applicant", "cv resume résumé vitae skills education experience"),
        ("email mail message", "subject eml msg mbox"),  # a mail does not call itself one
        ("invoice bill receipt", ""),
    )
]
_MANUAL = bag("manual guide handbook documentation docs reference wiki", "en")
_MOST_ARE = 0.6  # of the documents
_OPENING = 500  # characters
_FEWEST, _MOST_PLAIN_FILES = 3, 500


@dataclass(frozen=True)
class Intent:
    asked: str  # of each document; empty if they are only to be counted
    picks: bool = False  # the documents of which it holds are wanted, and not each one's value
    lacking: bool = False  # or those that say nothing of it
    in_all: bool = False  # a total, mean or extreme of the values is wanted, which the table does not give
    claim: str = field(default="", compare=False)  # what a document that is picked bears out


def may_be_about_all(question: str) -> bool:
    """A quick test, before any document is opened."""
    question = without_framing(question)
    is_a_task = lexicon.HOW_OR_WHY.search(question)
    has_names = lexicon.QUANTITY.search(question) and len(_parties(question)) > 1
    return not is_a_task and bool(_matches(question) or has_names)


def intent_of(question: str, samples: Sequence[str], documents: int) -> Intent | None:
    """None unless the question counts the documents themselves. Each of `samples` is a line of names, then a text."""
    for found in _matches(question) if documents >= _FEWEST else ():
        question, picks = found.string, found.re is _WHICH
        for group in ("head", "kind"):
            word = found[group] or ""
            if not (word.endswith("s") or found.re in (_EACH, _EXTREME) or (picks and found["whether"])):
                continue
            is_vague = found.re is _OF_THEM and _ANY_DOCUMENT.fullmatch(word)
            if is_vague or not _names_the_documents(word, samples, documents, picks):
                continue
            if found.re is _EXTREME:
                if not _ANY_DOCUMENT.fullmatch(word):
                    return Intent(f"What is the {found['rest'].strip(' ?.')}?", in_all=True)
                continue
            if not picks:
                rest = _tidied(f"{question[: found.start()]} {_POSSESSIVE.sub('', question[found.end(group) :])}")
                if _IN_ALL.match(rest) and not re.search(r"(?i)\b(?:each|every|per) ", found[0]):
                    return Intent(f"What is the {_IN_ALL.sub('', rest).strip(' ?.') or 'total'}?", in_all=True)
                return Intent(rest)
            kind = found["kind"] if group == "head" else ""
            if intent := _picking(kind, word, question[found.end(group) :].strip(" ?."), samples):
                return intent
    return None


def _picking(kind: str, word: str, rest: str, samples: Sequence[str]) -> Intent | None:
    """For "which unpaid invoices are from May", `kind` is "unpaid", and `word` "invoices"."""
    names, stems = [sample.partition("\n")[0] for sample in samples], bag(word, "en")
    is_any, is_of_contents = _ANY_DOCUMENT.fullmatch(word), _OF_CONTENTS.match(rest)
    kind = "" if not bag(kind, "en") or _most_have(bag(kind, "en"), names) else kind
    if _NO_TEST.fullmatch(rest):
        if is_any:
            return Intent("") if rest and not kind else None
        if not (_most_have(stems, names) or any(stems & called for called, _ in _KINDS)):
            return Intent(f"{kind} {word}".strip())  # a field of each, such as "the due dates"
        return Intent(kind, picks=True, claim=f"The {word} are {kind}.") if kind else Intent("")
    if (is_lacking := _LACKING.match(rest)) and not kind:
        return Intent(rest[is_lacking.end() :], picks=True, lacking=True)
    if is_any and not is_of_contents:  # "which files does the server read" is about a manual's subject
        return None
    said = re.sub("^with ", "have ", re.sub("^(?:that|which) ", "", rest))
    claim = "" if is_of_contents else f"The {word} {said}."
    return Intent(f"{kind} {_VERB.sub('', rest) or rest}".strip(), picks=True, claim=claim)


def named_among(question: str, labels: Sequence[str]) -> tuple[Intent, list[int]] | None:
    """For "the net income of A, B and C": what is asked, and the places of the labels that have those names."""
    party = rf"(?:{'|'.join(map(re.escape, _parties(question)))})(?:['’]s)?"
    listed = re.search(rf"(?:\b(?:of|for|at|between) )?{party}(?:(?:,| and| or| vs\.?| with|, and) {party})+", question)
    if not listed or not lexicon.QUANTITY.search(question):
        return None
    folded = [fold_name(label).replace(" ", "") for label in labels]
    keys = {fold_name(name).replace(" ", "") for name in _parties(question) if name in listed[0]}
    places = [{at for at, label in enumerate(folded) if len(key) > 2 and key in label} for key in keys]
    chosen = sorted(set().union(*places))
    # A table that left out a party with no document would pass for the whole comparison.
    if len(places) < 2 or not all(places) or not len(chosen) == sum(map(len, places)) <= _FEWEST * len(places):
        return None
    return Intent(_tidied(question.replace(listed[0], " "))), chosen


def _matches(question: str) -> list[re.Match[str]]:
    """ "List the due dates of the invoices" wants each one's, and "the password in my notes" does not."""
    question = _WHO.sub(lambda who: f"Which candidates {who[1] or 'have'} ", question)
    of_them = _OF_THEM.finditer(question) if _SEVERAL.match(question) else ()
    return [*filter(None, [_EXTREME.match(question), _WHICH.match(question)]), *_EACH.finditer(question), *of_them]


def _parties(question: str) -> list[str]:
    return [name.text for name in proper_names(_ORDER.sub(lambda order: order[0].lower(), question))]


def _tidied(rest: str) -> str:
    return _ORDER.sub("", " ".join(rest.split()).replace(" ?", "?").strip(" ,"))


def _most_have(stems: frozenset[str], texts: Sequence[str]) -> bool:
    return sum(not stems.isdisjoint(bag(text, "en")) for text in texts) >= _MOST_ARE * len(texts) > 0


def _names_the_documents(word: str, samples: Sequence[str], documents: int, picks: bool) -> bool:
    if not (stems := bag(word, "en")):
        return False
    names, openings = [sample.partition("\n")[0] for sample in samples], [sample[:_OPENING] for sample in samples]
    is_any = _ANY_DOCUMENT.fullmatch(word)
    if not is_any and (signs := next((signs for called, signs in _KINDS if stems & called), None)):
        return _most_have(signs, names if _most_have(_MANUAL, names) else openings)
    # Documents that themselves speak of "each server" or "all files" are about those, and are not those.
    spoken_of = re.compile(rf"(?i)\b(?:each|every|per|all) {re.escape(word.removesuffix('s'))}s?\b")
    is_a_subject = any(map(spoken_of.search, samples)) or (_most_have(_MANUAL, names) and not stems & _MANUAL)
    if is_any:
        return documents <= _MOST_PLAIN_FILES and (picks or not is_a_subject)
    labels = [" ".join([name, *_FIELD.findall(text)]) for name, text in zip(names, openings, strict=True)]
    return not is_a_subject and _most_have(stems, labels)
