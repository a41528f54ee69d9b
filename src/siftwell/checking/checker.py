"""Whether some passages support a claim: by an entailment model, held to their commands, flags and figures."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import TYPE_CHECKING

import regex

from siftwell.checking.agreement import Mismatch, absent_literals, mismatched_values
from siftwell.checking.evidence import Evidence, Quote, in_order, premise, prose_language
from siftwell.checking.grounding import absent_commands, check_figures
from siftwell.checking.literals import Literal, code_lines
from siftwell.checking.scope import pages_about, quotes_about
from siftwell.checking.selection import select
from siftwell.checking.sentence import Sentence, keys_of
from siftwell.checking.support import Signals, coverage, judge, log_odds
from siftwell.records.documents import Passage
from siftwell.records.report import Verdict
from siftwell.text.safe import one_line
from siftwell.text.sentences import sentences
from siftwell.text.words import words

if TYPE_CHECKING:
    from siftwell.models.jobs import Entailer
    from siftwell.models.registry import Models

LONGEST_CLAIM = 1000  # characters: the entailment model must hold a claim and its quotes together

_CONTRADICTED = 2.0  # log odds
_SWAPPED = 1.5  # log odds that are gained with two terms changed back
_LEANS = -2.0  # log odds of entailment from which a claim in another language is `partial`
_DOUBTED = 1.0  # log odds of contradiction from which a conclusion is no sound inference
_PARTLY, _UNRELATED = 0.5, 0.2  # shares of the claim's terms
_MOST_SENTENCES, _FEWEST_WORDS = 20, 4  # for a claim to be checked by the sentence
# Words that tie a sentence to its answer and claim nothing. The model would look for them in the source.
_LEAD_IN = regex.compile(
    r"^(?:(?:yes|no|however|additionally|also|moreover|furthermore|in addition|for (?:example|instance)|thus|therefore"
    r"|so|overall|finally|in (?:summary|short|general)|(?:according to|based on) (?:the )?(?:\w+ )?"
    r"(?:documents?|sources?|passages?|text|manual|documentation|information)(?: provided| given)?),\s+)+(?=\S)",
    regex.I,
)
_ITEM_NUMBER = regex.compile(r"(?<=^|[.:] )\d\d?\. (?=\p{Lu})")


@dataclass(frozen=True)
class Finding:
    verdict: Verdict
    support: float  # from 0 to 1; under 0.5 if a command or a figure does not agree
    quotes: tuple[Quote, ...] = ()
    reasons: tuple[str, ...] = ()  # why the claim is not `supported`
    judged_by: str | None = None  # the entailment model, if one was asked
    inferred: bool = False  # not stated, but a sound inference: see `Checker.check_derived`
    workings: tuple[str, ...] = ()  # the arithmetic that was done again
    signals: Signals | None = None  # what `support` was made of
    stitched: bool = False  # it follows only with what is said of another command or setting


_NOTHING = Finding("unsupported", 0.0, reasons=("nothing in the source bears on the claim",))


class Checker:
    """Every method blocks, is safe to call from any thread, and raises `ModelError` if a model cannot be had."""

    def __init__(self, models: "Models", threshold: float = 0.5) -> None:
        self._models = models
        self._threshold = threshold

    def check(self, claim: str, passages: Evidence | Sequence[Passage], *, context: str = "") -> Finding:
        """A claim is prose or a fenced block of code. `context` is the sentence before it."""
        evidence = passages if isinstance(passages, Evidence) else Evidence(passages)
        if not evidence.quotes:
            return _NOTHING
        if (lines := code_lines(claim)) is not None:
            return _check_code(lines, evidence)
        claim = _without_item_numbers(one_line(claim))
        parts = sentences(claim, evidence.language)
        if not 1 < len(parts) <= _MOST_SENTENCES or any(len(words(part)) < _FEWEST_WORDS for part in parts):
            return self._check_sentence(claim, evidence, context)
        # One true sentence must not carry another.
        findings = [self._check_sentence(part, evidence, before) for before, part in pairwise([context, *parts])]
        worst = min(findings, key=lambda finding: (finding.verdict != "contradicted", finding.support))
        some = worst.verdict == "unsupported" and any(finding.verdict == "supported" for finding in findings)
        quotes = in_order(quote for finding in findings for quote in finding.quotes)
        return replace(worst, verdict="partial" if some else worst.verdict, quotes=quotes)

    def check_derived(
        self,
        claim: str,
        passages: Evidence | Sequence[Passage],
        *,
        given: Sequence[str] = (),
        calculations: Sequence[str] = (),
        context: str = "",
    ) -> Finding:
        """Check a conclusion, which no passage need state. `given` is the question, and what else may be taken as true.

        It is `inferred` if the passages and `given` have its commands, its names and half of its terms, each figure is
        theirs or follows from theirs by arithmetic, and nothing in the passages speaks against it.
        """
        evidence = passages if isinstance(passages, Evidence) else Evidence(passages)
        finding = self.check(claim, evidence, context=context)
        absent = tuple(
            f"the source does not have `{text}`" for text in absent_commands(claim, evidence.passages, given)
        )
        if code_lines(claim) is not None:
            is_sound = finding.verdict == "partial" and not absent
            return replace(finding, inferred=is_sound, reasons=() if is_sound else absent or finding.reasons)
        if finding.verdict == "unchecked":
            return finding
        conclusion = _as_claim(one_line(claim), evidence)
        figures = check_figures(conclusion.text, evidence.passages, given, calculations, conclusion.language)
        if figures.wrong_sums:
            return replace(finding, verdict="contradicted", support=0.0, reasons=figures.wrong_sums)
        # To the model, a calculated figure contradicts the one that it comes from. So does the asker's own.
        has_new_figure = figures.workings or check_figures(conclusion.text, evidence.passages).absent
        if (
            finding.verdict == "supported"
            or finding.stitched
            or (finding.verdict == "contradicted" and not has_new_figure)
        ):
            return finding
        premises = [*given, *(passage.labelled_text for passage in evidence.passages)]
        reasons = (
            *absent,
            *(f'"{figure}" is neither given nor calculated' for figure in figures.absent),
            *(_missing_premises(conclusion, premises) if conclusion.language == evidence.language else ()),
        )
        if not (reasons or has_new_figure) and finding.signals and finding.signals.contradiction >= _DOUBTED:
            reasons = ("the quotes speak against it",)
        if reasons or not (finding.quotes or figures.workings):
            return replace(finding, reasons=reasons or finding.reasons)
        return replace(finding, verdict="partial", inferred=True, workings=figures.workings, reasons=())

    def check_each(self, claim: str, pages: Sequence[Evidence], context: str = "") -> tuple[Finding, list[Finding]]:
        """What the pages say together, and what each says alone."""
        are_about = pages_about(Sentence(claim, prose_language(claim)), pages)
        each = [
            self.check(claim, page if fits else (), context=context)
            for page, fits in zip(pages, are_about, strict=True)
        ]
        best = max(each, key=_standing, default=_NOTHING)
        bearing = [finding for finding in each if finding.quotes]
        if best.verdict != "supported" and len(bearing) > 1:
            together = self.check(
                claim, list(dict.fromkeys(quote.passage for found in bearing for quote in found.quotes))
            )
            best = together if together.verdict == "supported" else best
        return best, each

    def _check_sentence(self, text: str, evidence: Evidence, context: str) -> Finding:
        claim = _as_claim(text, evidence)
        subjects = claim.literals or (Sentence(context).literals[:1] if claim.refers_back else [])
        relevant = quotes_about(claim, subjects, evidence.quotes)
        if same := next((quote for quote in relevant if _bare(quote.text) == _bare(claim.text)), None):
            return Finding("supported", 1.0, (same,))
        if len(claim.text) > LONGEST_CLAIM:
            return Finding("unchecked", 0.0, reasons=(f"it is longer than {LONGEST_CLAIM} characters",))
        absent = absent_literals(claim.literals, evidence.quotes)
        finding = self._judged(claim, evidence, relevant, absent)
        if finding.verdict == "supported" or not subjects or len(relevant) == len(evidence.quotes) or claim.negations:
            return finding
        pieces = select(claim, evidence, evidence.quotes, self._models).quotes
        if (
            set(pieces).difference(relevant)
            and log_odds(premise(pieces), claim.text, self._entailer(claim, evidence))[0] > 0
        ):
            reason = f"the source says this of something other than `{subjects[0].text}`"
            return replace(
                finding, reasons=(*(mismatch.reason for mismatch in absent), reason), stitched=bool(relevant)
            )
        return finding

    def _judged(self, claim: Sentence, evidence: Evidence, relevant: list[Quote], absent: list[Mismatch]) -> Finding:
        nearest, quotes, passage = select(claim, evidence, relevant, self._models)
        if not quotes or coverage(claim, quotes) < _UNRELATED:
            return replace(_NOTHING, reasons=tuple(mismatch.reason for mismatch in absent) or _NOTHING.reasons)
        one_language = claim.language == evidence.language
        mismatches = [*absent, *mismatched_values(claim, passage if one_language else quotes, nearest)]
        unknown = [name.text for name in claim.names_from(1) if one_language and name.key not in evidence.keys]
        entailer = self._entailer(claim, evidence)
        judgement = judge(claim, quotes, passage, bool(unknown), entailer)
        # A title says whom a page is about, so a name that the page lacks is someone else's.
        is_about_another = bool(unknown and evidence.title_marks)
        is_barred = bool(mismatches) or is_about_another
        support, signals = judgement.support * (0.49 if is_barred else 1), judgement.signals
        finding = Finding("supported", support, in_order(quotes), judged_by=entailer.name, signals=signals)
        if support >= self._threshold and not is_barred:
            return finding
        if support >= 0.5:
            return replace(finding, verdict="partial", reasons=("the support is below `support_threshold`",))
        against = [mismatch.reason for mismatch in mismatches if mismatch.contradicts and signals.coverage >= _PARTLY]
        if judgement.swap and signals.swap >= _SWAPPED:
            against.append(f'"{judgement.swap.first}" and "{judgement.swap.second}" have changed places')
        on_the_point = not one_language or len(claim.topic & quotes[0].about) >= _PARTLY * len(claim.topic)
        if signals.contradiction >= _CONTRADICTED and on_the_point and not absent:
            against = against or ["the quotes say otherwise"]
        # What fits several rows alike may be their count or their total, which no one of them can refute.
        named = claim.topic & quotes[0].about
        is_of_many_rows = quotes[0].cells and sum(bool(row.cells) and named <= row.about for row in nearest) > 1
        is_another_matter = unknown and mismatches  # another name, with another figure
        if against and not is_of_many_rows and not is_another_matter:
            return replace(finding, verdict="contradicted", reasons=tuple(against))
        reasons = (
            *(f'the source does not name "{name}"' for name in unknown[:1]),
            *(mismatch.reason for mismatch in mismatches),
        )
        if signals.coverage >= _PARTLY if one_language else signals.entailment >= _LEANS:
            return replace(finding, verdict="partial", reasons=reasons or ("the quotes do not say all of it",))
        return replace(finding, verdict="unsupported", reasons=reasons or ("the source does not say this",))

    def _entailer(self, claim: Sentence, evidence: Evidence) -> "Entailer":
        return self._models.entailer(claim.language if evidence.language == "en" else evidence.language)


def _as_claim(text: str, evidence: Evidence) -> Sentence:
    """One sentence full of names is easily mistaken, so the source's language stands if it has most of the words."""
    if lead_in := _LEAD_IN.match(text):
        first, space, rest = text[lead_in.end() :].partition(" ")
        text = (first.capitalize() if first.isalpha() and first.islower() else first) + space + rest
    prose = regex.sub(r"`[^`]*`", " ", text)
    return Sentence(text, evidence.language if evidence.share_of(prose) >= 2 / 3 else prose_language(prose))


def _without_item_numbers(text: str) -> str:
    plain, count = _ITEM_NUMBER.subn("", text)
    return plain if count > 1 or _ITEM_NUMBER.match(text) else text


def _check_code(lines: Sequence[Literal], evidence: Evidence) -> Finding:
    """Code is supported only letter for letter, and from one section."""
    holders = {line: [quote for quote in evidence.quotes if line.is_quoted_in(quote.text)] for line in lines}
    for first in holders[lines[0]] if lines else ():
        together = [
            next((quote for quote in found if quote.section == first.section), None) for found in holders.values()
        ]
        if all(together):
            return Finding("supported", 1.0, in_order(filter(None, together)))
    absent = [line for line, found in holders.items() if not found]
    parts = (part for line in absent for part in line.fixed_parts())
    alike = (next((quote for quote in evidence.quotes if part.stands_in(premise([quote]))), None) for part in parts)
    quotes = in_order([*(found[0] for found in holders.values() if found), *filter(None, alike)])
    reasons = tuple(f"the source does not have `{line.text}`" for line in absent)
    if not quotes:
        return replace(_NOTHING, reasons=reasons or _NOTHING.reasons)
    support = 0.49 * (1 - len(absent) / len(holders))
    return Finding("partial", support, quotes, reasons or ("its lines come from different examples",))


def _missing_premises(conclusion: Sentence, premises: Sequence[str]) -> tuple[str, ...]:
    known = keys_of(" ".join(premises), conclusion.language)
    prose = Sentence(regex.sub(r"`[^`]*`", " ", conclusion.text), conclusion.language)
    if unknown := [name.text for name in prose.names if name.key not in known]:
        return (f'the source does not name "{unknown[0]}"',)
    if len(conclusion.topic & known) < math.floor(_PARTLY * len(conclusion.topic)):
        return ("the cited passages do not give its premises",)
    return ()


def _standing(finding: Finding) -> tuple[int, float]:
    return ("unsupported", "unchecked", "partial", "contradicted", "supported").index(finding.verdict), finding.support


def _bare(sentence: str) -> str:
    text = one_line(sentence.replace("`", "")).rstrip(".。")
    return text[:1].lower() + text[1:]
