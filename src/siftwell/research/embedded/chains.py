"""The steps of a question that one passage cannot answer."""

from siftwell.research.embedded.answers import Candidate
from siftwell.research.embedded.clues import UNRELATED, Arrival, Clue, Link
from siftwell.research.embedded.fitted import predict
from siftwell.research.embedded.links import links_from, sentence_with
from siftwell.research.embedded.names import bare_title, mentions
from siftwell.research.embedded.quotes import Piece, pieces_of
from siftwell.research.embedded.study import Study
from siftwell.research.notebook import Aspect

_HEADS = 3
_SURE_MARGIN, _MOST_OF_THE_QUESTION = 4, 0.8
_LONGEST_CHAIN = 3  # passages
_WORTH_A_STEP, _WORTH_ANOTHER_STEP = 0.35, 0.15  # the least chance that a passage is still lacking


def links_to_follow(study: Study, signs: dict[str, float]) -> list[Link]:
    """`signs` are those of how well the question is answered so far."""
    shape = study.shape
    followed = list(study.links.values())
    if shape.sides:
        sides = shape.sides if shape.relation and not followed else ()
        heads = [head for side in sides if (head := head_of_side(study, side))]
    elif not _may_go_on(study, followed) or not _seems_unfinished(study, signs):
        heads = []
    else:
        strong = [clue for clue in study.clues[: _HEADS + 2] if clue.strength >= study.clues[0].strength / 8]
        heads = [clue for clue in strong if not _was_followed(clue, followed)][: _HEADS - bool(followed)]
    options = [links_from(head, study.question, shape, study.rarity, study.scorer) for head in heads]
    chosen = [links[0] for links in options if links]
    # The strongest passage also gets its second name, since the first is often a near miss.
    return chosen + (options[0][1:2] if options and not shape.sides else [])


def _seems_unfinished(study: Study, signs: dict[str, float]) -> bool:
    if signs["simple_margin"] > _SURE_MARGIN:
        return False
    settled = signs["margin"] > _SURE_MARGIN and signs["cover"] > _MOST_OF_THE_QUESTION
    if study.shape.indirect and study.shape.names and not study.links and not settled:
        return True  # its grammar says that there is a step
    return predict("unfinished", [signs])[0] >= (_WORTH_ANOTHER_STEP if study.links else _WORTH_A_STEP)


def _may_go_on(study: Study, followed: list[Link]) -> bool:
    if study.language != "en" and not study.shape.indirect:  # the fitted signs of an open step are English ones
        return False
    return len(followed) <= 2 * _HEADS and all(link.depth < _LONGEST_CHAIN - 1 for link in followed)


def _was_followed(clue: Clue, followed: list[Link]) -> bool:
    """A passage is followed again once it turns out to be a later step, since less is then left to ask."""
    return any(link.head is clue and (link.earlier or not _is_step(clue)) for link in followed)


def _is_step(clue: Clue) -> bool:
    arrival = clue.arrival
    return bool(arrival and not clue.features["title_named"] and arrival.link.head.strength >= clue.strength / 2)


def head_of_side(study: Study, side: str) -> Clue | None:
    about = [clue for clue in study.clues if side in clue.aspect_logits]
    return max(
        about,
        key=lambda clue: (mentions(side, bare_title(clue.passage.title)), clue.strength, clue.aspect_logits[side]),
        default=None,
    )


def path_to(best: Candidate) -> list[Arrival]:
    """The links that led to the answer, in order; none if it was found outright."""
    arrival = best.clue.arrival if _is_step(best.clue) else None
    path: list[Arrival] = []
    while arrival:
        path.insert(0, arrival)
        arrival = arrival.link.earlier if _is_step(arrival.link.head) else None
    return path


def next_step(study: Study, head: Clue) -> Clue | None:
    """The strongest passage that a link from this one reached."""
    reached = [clue for clue in study.clues if any(one.link.head is head and one.named for one in clue.arrivals)]
    return next((clue for clue in reached if clue.features["step_logit"] > UNRELATED and clue.strength > 0.15), None)


def settled_step(link: Link) -> Aspect:
    name = link.description[:1].upper() + link.description[1:]
    return Aspect(name, link.description, "step", private=bool(link.earlier and link.earlier.link.head.private))


def open_step(link: Link, name: str) -> Aspect:
    question = link.question_about(name)
    return Aspect(question[:1].upper() + question[1:], question, "step", private=is_private(link))


def is_private(link: Link) -> bool:
    return link.head.private or bool(link.earlier and is_private(link.earlier.link))


def bridge_of(study: Study, head: Clue, name: str) -> tuple[Piece, ...]:
    """The sentence of a passage that names the next step."""
    start, _ = sentence_with(head.passage.text, name, study.language)
    return tuple(piece for piece in pieces_of(head.passage, study.language) if piece.end > start)[:1]
