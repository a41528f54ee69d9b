"""Where a claim departs from its quotes in a number, a date, a name or a negation."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import regex

from siftwell.checking.roles import Part, Roles
from siftwell.checking.values import Value
from siftwell.checking.wording import Wording, opposed

_CLAUSE_BREAK = regex.compile(
    r"[;:()—]|[,.]\s|\b(?:but|because|since|while|whereas|although|though|if|when|unless|so|which|and)\b", regex.I
)
# Words that can stand for a negation in a faithful rewording.
_IMPLIED_NEGATION = regex.compile(
    r"\b(?:instead|rather|unlike|only|except|hardly|rarely|seldom|free|off|stop\w*|avoid\w*|prevent\w*|refus\w+|den[iy]\w*"
    r"|differ\w*|absen\w+|fail\w*|ignor\w+|omit\w*|exclud\w+|forbid\w*|prohibit\w*|optional|disa[bl]\w+|non-?\w+|\w+less"
    r"|un(?!der|it|iv|ion|ic|til|iq|if)\w{4,}|i(?:n|m|r|l)\w+(?:ble|ent|ant|ive|ect|ate))\b",
    regex.I,
)


@dataclass(frozen=True)
class Flaw:
    reason: str
    contradicts: bool  # the source says otherwise, and is not merely silent


def flaws_of(claim: Wording, quotes: Sequence[Wording], label: Wording, page: frozenset[str]) -> list[Flaw]:
    """`quotes` has the nearest first; `label` is their titles and headings; `page` is all terms of the evidence."""
    return [
        *_replaced(claim, quotes, label),
        *_flipped(claim, quotes),
        *_missing_values(claim, [*quotes, label]),
        *_missing_names(claim, [*quotes, label], page),
    ]


def _replaced(claim: Wording, quotes: Sequence[Wording], label: Wording) -> Iterator[Flaw]:
    """A name or value that stands where the nearest quote has another, even if the page has it elsewhere."""
    mine, *theirs = map(Roles, (claim, *quotes))
    nearest = theirs[0]
    for part in mine.parts:
        if not _is_specific(part, mine) or (part.kind != "value" and part.keys <= label.keys):
            continue
        if part.keys <= quotes[0].keys or (part.value and quotes[0].gives(part.value)):
            continue
        own = [mine.likeness(part, roles, one) for roles in theirs[1:] for one in roles.parts if part.matches(one)]
        rivals = {
            rival: mine.likeness(part, nearest, rival)
            for rival in nearest.parts
            if _is_specific(rival, nearest) and _are_rivals(part, rival) and not any(map(rival.matches, mine.parts))
        }
        best = max(rivals, key=rivals.__getitem__, default=None)
        if best is None or _abbreviates(mine.words_of(part), quotes[:1]):
            continue
        # A sentence's first word, or "one", may be no name or count at all, and so needs a closer likeness.
        doubts = [part.kind, best.kind].count("term") + bool(part.value and part.value.weak)
        if rivals[best] >= 0.5 * (1 + doubts) and rivals[best] > (max(own) + 0.5 if own else 0):
            yield Flaw(f'the source has "{nearest.words_of(best)}", not "{mine.words_of(part)}"', True)


def _is_specific(part: Part, roles: Roles) -> bool:
    """A sentence's first word may be a name too."""
    word = roles.words_of(part)
    return part.kind != "term" or (word[0].isupper() and not word.endswith(("ing", "ed", "ly")))


def _are_rivals(part: Part, other: Part) -> bool:
    if part.value is None or other.value is None:
        return part.value is other.value
    return bool(part.value.date) == bool(other.value.date) and not (other.value.weak and part.value.weak)


def _missing_values(claim: Wording, sources: Sequence[Wording]) -> Iterator[Flaw]:
    given = [value for source in sources for value in source.values]
    dates = [value.date for value in given if value.date]
    # Pages often give the day in one place and the year in another.
    years = [year for year, month, _ in dates if not month]
    given += [Value(0, 0, date=(other, month, day)) for year, month, day in dates if not year for other in years]
    for value in claim.values:
        if not value.weak and not any(map(value.follows_from, given)):
            yield Flaw(f'the quotes do not give "{claim.text[value.start : value.end]}"', False)


def _missing_names(claim: Wording, sources: Sequence[Wording], page: frozenset[str]) -> Iterator[Flaw]:
    roles = Roles(claim)
    for part in roles.parts:
        name = roles.words_of(part)
        missing = [key for key in part.keys if part.kind == "name" and not page.issuperset(key.split())]
        if not all(any(_same_root(key, known) for known in page) for key in missing) and not _abbreviates(
            name, sources
        ):
            yield Flaw(f'the source does not name "{name}"', False)


def _same_root(one: str, other: str) -> bool:
    """As "Swedish" and "Sweden" have."""
    short, long = sorted((one, other), key=len)
    return len(short) > 4 and any(
        adjective.endswith(("an", "ish", "es")) and adjective.startswith(noun[:-2]) and len(long) - len(short) < 4
        for adjective, noun in ((one, other), (other, one))
    )


def _abbreviates(name: str, sources: Sequence[Wording]) -> bool:
    """Whether one side spells out the other's initials."""

    def capitals(text: str) -> str:
        return "".join(regex.findall(r"\p{Lu}", text))

    initials = capitals(name)
    if len(initials) < 2:
        return False
    if name.isupper():
        spelt = r"\b" + r"\w*[\s.-]+(?:(?:of|the|and|for)\s)*".join(initials)
        return any(regex.search(spelt, source.text, regex.I if len(initials) > 2 else 0) for source in sources)
    return any(regex.search(rf"\b{r'[.]?'.join(initials)}\b", source.text) for source in sources)


def _flipped(claim: Wording, quotes: Sequence[Wording]) -> Iterator[Flaw]:
    nearest = quotes[0]
    negative = any(one.negations or _IMPLIED_NEGATION.search(one.text) for one in quotes)
    if claim.negations and not negative and not opposed(claim.frame, nearest.frame):
        yield Flaw("the claim has a negation that the source lacks", False)
    compares = " than " in claim.text  # "shorter than" may be "longer than" turned round
    if _denies(claim, nearest):
        yield Flaw("the claim denies what the source affirms", True)
    elif _denies(nearest, claim):
        yield Flaw("the source denies what the claim affirms", True)
    elif opposed(claim.frame, nearest.frame) and len(claim.negations) == len(nearest.negations) and not compares:
        yield Flaw("the source says the opposite", True)


def _denies(one: Wording, other: Wording) -> bool:
    """Whether something negated in one text stands in the other in a clause with no negation."""
    if len(one.negations) <= len(other.negations):
        return False
    clauses = [Wording(clause) for clause in _CLAUSE_BREAK.split(other.text)]
    for _, end in one.negations:
        stop = _CLAUSE_BREAK.search(one.text, end)
        scope = [
            token.key for token in one.tokens if token.key and end <= token.start < (stop.start() if stop else 1e9)
        ]
        shared = [key for key in scope[:3] if key in other.keys]
        if not shared or (scope[0] not in shared and len(shared) < 2):
            continue
        most = max(len(clause.keys & set(scope[:3])) for clause in clauses)
        holders = [clause for clause in clauses if len(clause.keys & set(scope[:3])) == most]
        if not any(clause.negations or _stands_in(clause, one) for clause in holders):
            return True
    return False


def _stands_in(clause: Wording, negated: Wording) -> bool:
    return any(word.lower() not in negated.text.lower() for word in _IMPLIED_NEGATION.findall(clause.text)) or bool(
        opposed(clause.frame, negated.frame)
    )
