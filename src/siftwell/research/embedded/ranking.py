"""Gives each passage its strength: the probability that the answer needs it."""

import math
import re
from collections import Counter, defaultdict

from siftwell.records.documents import Passage
from siftwell.research.embedded.clues import UNRELATED, Arrival, Clue
from siftwell.research.embedded.fitted import predict
from siftwell.research.embedded.names import bare_title, folded, identifiers, mentions
from siftwell.research.embedded.study import Study
from siftwell.text.words import terms


def rank(study: Study) -> None:
    clues = study.clues
    if not clues:
        return
    _set_direct_features(study, clues)
    for name in ("logit", "similarity", "keyword", "cover"):
        _add_gap(clues, name)
    if study.shape.factual:
        arrivals = [arrival for clue in clues for arrival in clue.arrivals if arrival.named]
        for clue in clues:
            clue.features |= _question_features(study) | _side_features(study, clue, clues)
            clue.features |= _link_features(study, clue, arrivals)
        for name in ("step_logit", "joint_logit"):
            _add_gap(clues, name)
    else:
        _add_page_features(study, clues)
    model = "fact_passage" if study.shape.factual else "survey_passage" if study.shape.parsed.broad else "topic_passage"
    strengths = predict(model, [clue.features for clue in clues])
    if not study.scorer.reranks:
        clues.sort(key=lambda clue: math.inf if clue.rank is None else clue.rank)
        strengths.sort(reverse=True)
    for clue, strength in zip(clues, strengths, strict=True):
        clue.strength = strength


def _add_gap(clues: list[Clue], name: str) -> None:
    best = max(clue.features[name] for clue in clues)
    for clue in clues:
        clue.features[f"{name}_gap"] = clue.features[name] - best


def _set_direct_features(study: Study, clues: list[Clue]) -> None:
    # What was not measured is taken to be as poor as the poorest that was.
    least_similar = min((clue.similarity for clue in clues if clue.similarity is not None), default=0.0)
    least_logit = min((clue.logit for clue in clues if clue.logit is not None), default=UNRELATED)
    best_keyword = max(clue.keyword_score for clue in clues) or 1
    named_titles = {title for clue in clues if mentions(study.question, title := bare_title(clue.passage.title))}
    names = study.shape.names
    for clue in clues:
        passage, title = clue.passage, bare_title(clue.passage.title)
        title_terms = set(terms(title, study.language))
        within_longer = any(len(other) > len(title) and mentions(other, title) for other in named_titles)
        clue.features = {
            "logit": least_logit if clue.logit is None else clue.logit,
            "similarity": least_similar if clue.similarity is None else clue.similarity,
            "keyword": clue.keyword_score / best_keyword,
            "direct": clue.rank is not None,
            "reciprocal_rank": 0.0 if clue.rank is None else 1 / (1 + clue.rank),
            "cover": study.cover(clue.terms),
            "title_named": title in named_titles and not within_longer,
            "full_title_named": mentions(study.question, passage.title) and not within_longer,
            "title_weight": study.cover(title_terms) * (title in named_titles),
            "title_share": len(title_terms & study.rarity.keys()) / max(1, len(title_terms)),
            "names_held": sum(mentions(passage.labelled_text, name) for name in names) / max(1, len(names)),
        }


def _add_page_features(study: Study, clues: list[Clue]) -> None:
    """A passage gains from good neighbours, from a heading that fits, and from wording that other good ones share."""
    votes = {clue: math.exp(0.25 * clue.features["logit_gap"] + 8 * clue.features["similarity_gap"]) for clue in clues}
    total = sum(votes.values())
    wanted, *labels = study.scorer.vectors([study.question, *(clue.passage.label for clue in clues)])
    asked = {name.text.casefold().rpartition(".")[2] for name in identifiers(study.question)}
    defines = {clue: _term_defined(clue.passage) in asked for clue in clues}
    holders = Counter(term for clue in clues for term in clue.terms)
    shared: defaultdict[str, float] = defaultdict(float)
    for clue in clues:
        for term in clue.terms:
            shared[term] += votes[clue] / total
    for clue, label in zip(clues, labels, strict=True):
        passage = clue.passage
        same_page = [other for other in clues if other is not clue and other.passage.doc_id == passage.doc_id]
        same_section = [other for other in same_page if other.passage.headings == passage.headings]
        agreement = sum(
            (shared[term] - votes[clue] / total) * math.log(len(clues) / holders[term]) for term in clue.terms
        )
        clue.features |= {
            "page_votes": math.sqrt(sum(votes[other] for other in same_page) / total),
            "section_votes": math.sqrt(sum(votes[other] for other in same_section) / total),
            "defines_name": defines[clue],
            "defines_other": any(defines.values()) and not defines[clue] and bool(_term_defined(passage)),
            "label_similarity": float(label @ wanted),
            "agreement": agreement / math.sqrt(len(clue.terms) or 1),
            "depth_in_page": math.log1p(passage.start / 1000),
            "size": math.log(len(passage.text) + 20),
            "code_share": sum(one.end - one.start for one in passage.blocks if one.kind in ("code", "row"))
            / max(1, len(passage.text)),
        }
    for name in ("label_similarity", "agreement"):
        _add_gap(clues, name)


def _term_defined(passage: Passage) -> str | None:
    """The setting, option or function whose entry the passage is in."""
    heading = passage.headings[-1] if passage.headings else passage.title
    found = re.match(r"(?:class |PRAGMA |@|-\w,? )?([\w.-]+) ?(?:\(|=|$)", heading)
    is_code = found and (not found[1].istitle() or "(" in heading)
    return found[1].casefold().rpartition(".")[2] if found and is_code else None


def _question_features(study: Study) -> dict[str, float]:
    shape = study.shape
    return {
        "indirect": shape.indirect,
        "compares": bool(shape.sides),
        "through_relation": bool(shape.relation),
        "has_names": bool(shape.names),
        "length": math.log(1 + len(study.rarity)),
        "english": study.language == "en",
        "followed": bool(study.links),
    }


def _side_features(study: Study, clue: Clue, clues: list[Clue]) -> dict[str, float]:
    gaps = [
        logit - max(other.aspect_logits.get(name, UNRELATED) for other in clues)
        for name, logit in clue.aspect_logits.items()
    ]
    title = folded(bare_title(clue.passage.title))
    return {
        "best_for_side": math.exp(max(gaps) / 2) if gaps else 0.0,
        "title_is_side": any(title == folded(bare_title(side)) for side in study.shape.sides),
    }


def _link_features(study: Study, clue: Clue, arrivals: list[Arrival]) -> dict[str, float]:
    passage, links = clue.passage, [link for link in study.links.values() if link.head is not clue]
    title = bare_title(passage.title)
    known = mentions(study.question, title)
    arrival = clue.arrival or max(clue.arrivals, key=lambda one: one.logit, default=None)
    onward = [one for one in arrivals if one.link.head is clue]
    features = {
        "named_by_head": max(
            (link.head_strength for link in links if not known and mentions(link.head.passage.text, title)), default=0
        ),
        "names_head": max(
            (link.head_strength for link in links if mentions(passage.text, bare_title(link.head.passage.title))),
            default=0,
        ),
        "title_is_name": max(
            (link.head_strength * link.confidence for link in links if _same_name(title, link.name)), default=0
        ),
        "holds_name": max(
            (link.head_strength * link.confidence for link in links if mentions(passage.labelled_text, link.name)),
            default=0,
        ),
        "head_strength_before": max(
            (link.head_strength for link in study.links.values() if link.head is clue), default=0
        ),
        "onward_logit": max((one.logit for one in onward), default=UNRELATED),
        "step_logit": arrival.logit if arrival else UNRELATED,
        "joint_logit": arrival.joint_logit if arrival else UNRELATED,
    }
    if arrival:
        head = arrival.link.head
        rivals = [one.logit for one in arrivals if one.link.head is head]
        features |= {
            "arrived": 1.0,
            "arrived_by_name": arrival.named,
            "head_strength": arrival.link.head_strength,
            "second_step": arrival.link.depth > 1,
            "best_from_head": math.exp(min(0, arrival.logit - max(rivals, default=arrival.logit)) / 2),
            "joint_gain": arrival.joint_logit - head.features["logit"],
            "rest_cover": study.cover(clue.terms, beyond=head.terms),
            "joint_cover": study.cover(clue.terms | head.terms),
        }
    return features


def _same_name(title: str, name: str) -> bool:
    """Titles and running text spell a name with more or fewer of its words."""
    one, other = set(folded(title).split()), set(folded(name).split())
    return bool(one) and (one == other or (len(one & other) >= 2 and (one <= other or other <= one)))
