"""Query analysis: what a question asks, once the conversation around it is set aside."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from siftwell.research import lexicon
from siftwell.research.names import is_identifier, proper_names
from siftwell.text.language import language_of
from siftwell.text.stopwords import STOPWORDS
from siftwell.text.words import content_words

_WORD = re.compile(r"[^\W_]+")
_CLAUSE_START = re.compile(r"(?:^|[,.:;?!]\s+)(?=(\w+))")
_WH = r"(?:who|what|when|where|which|why|how|chi|cosa|qual[ei]?|quando|dove|quant[oaie]|come|perché)"
_NEXT_QUESTION = re.compile(
    rf"(?:\?|,? and|,? e|,(?= {_WH} [^,]*, and {_WH}))\s+(?:and\s+)?(?={_WH}\s)|？(?=.)|，以及|\s그리고\s",
    re.IGNORECASE,
)
_LIST_SEPARATOR = re.compile(r"\s*,\s*(?:(?:and|or)\s+)?|\s+(?:and|or|with|to|e|o)\s+|[、，]|和|与|跟|[와과]\s+")
_SIDE_ENDS = re.compile(r"[,:;?]|\.\s|\s(?:for|in|when|which|what|on|as|to|-|–|—|per|nel|better|faster|slower)\b")
_SIDE_BEGINS = re.compile(
    r"[,:;?]|\.\s|\b(?:use|pick|choose|between|of|is|was|to|in|for|with|compare)\s", re.IGNORECASE
)
_SETTING = re.compile(r"^(?:in|on|for|with) [^,]{1,60}, ", re.IGNORECASE)
_SEVERAL_TASKS = re.compile(r"\bhow (?:do|can|to) [^?.]*, [^?.]*\band ", re.IGNORECASE)
_WRAPPING = re.compile(r"^[,.?!:;\"“”'`(]+|(?<!\()\)[,.?!:;\"“”'`？，。]*$|[,.?!:;\"“”'`？，。]+$")
_SURVEY_FRAME = re.compile(
    r"^(?:what are (?:my|our) options (?:for|to)|(?:give me )?(?:an )?overview of|brief me (?:on|about)"
    r"|what (?:should|do) (?:i|we) (?:need to )?know about) ",
    re.IGNORECASE,
)
_DEFINITION = re.compile(r"(?:what|who)(?: is| was|.s) (?!the )", re.IGNORECASE)
_ASKING_I = re.compile(r"\b(?:do|can|could|should|would|must) (?:i|we)\b", re.IGNORECASE)
_TASK = re.compile(r"^how (?:to|(?:do|can|should) (?:i|we|you)) \w+", re.IGNORECASE)  # "it" is what the verb acts on
_LONGEST = 400  # characters that the models read of a question
_ELLIPTICAL = 1  # a follow-up with no more words of its own than this leans on what went before
_COMPLETE = 4  # words of a subject
_BARE_TOPIC = 3
_EARLIER_QUESTIONS = 3


@dataclass(frozen=True)
class QueryAnalysis:
    text: str  # the question's own words, without greetings or "tell me"
    standalone: str  # the same, with the subject that a follow-up leaves unsaid
    language: str
    details: str = ""  # what follows a question that is complete without it
    context: str = ""  # the words of those details, and of the earlier questions
    sides: tuple[str, ...] = ()  # the things compared
    clauses: tuple[str, ...] = ()  # the separate things asked
    polar: str = ""  # the clause that yes or no would answer
    wants_account: bool = False  # advice, a procedure or a cause, where other questions want a fact
    is_broad: bool = False
    is_summary: bool = False
    is_personal: bool = False  # it tells of the asker's situation, so a name that no source knows may be their own


def analyse(question: str, history: Sequence[str] = ()) -> QueryAnalysis:
    language = language_of(question)
    text, details = _with_details(_spelt_out_periods(without_framing(question)), language)
    earlier = [without_framing(turn)[:_LONGEST] for turn in reversed(history[-_EARLIER_QUESTIONS:])]
    contrasted = _contrasted(text)
    polar, asks = _polar_clause(text), bool(lexicon.QUESTION_WORD.search(text))
    own = subject_words(text, language)
    is_topic = not asks and not polar and len(text.split()) <= _BARE_TOPIC and not any(map(is_identifier, own))
    is_summary = _asks_for_a_summary(text)
    is_ranking = bool(lexicon.RANKING.match(text) or (not asks and lexicon.RANKING.search(text)))
    # People tell their own situation when they want advice, but "how many can I have" asks for a fact.
    is_plain = bool(lexicon.QUESTION_WORD.match(_SETTING.sub("", text))) and not re.search(r"[.?!] ", text)
    is_personal = bool(lexicon.FIRST_PERSON.search(text))
    wants_account = bool(lexicon.HOW_OR_WHY.search(text) or (is_personal and not is_plain) or not (asks or polar))
    clauses = _clauses(text, language)
    is_manifold = wants_account and bool(clauses or _SEVERAL_TASKS.search(text))
    goes_on = bool(earlier and lexicon.CONTINUATION.match(text))
    is_bare_topic = is_topic and not goes_on and not any(word.islower() for word in own[1:])
    is_survey = bool(lexicon.SURVEY.search(question)) or is_bare_topic
    if is_survey and subject_words(subject := _SURVEY_FRAME.sub("", text), language):
        text = subject
    if is_summary:
        text = " ".join(summary_subject(text, language)) or text
    return QueryAnalysis(
        text=text,
        standalone=text if is_summary else _with_subject(text, earlier, language),
        language=language,
        details=details,
        context=" ".join(word for turn in (details, *earlier) for word in subject_words(turn, language)),
        sides=contrasted or _alternatives(text),
        clauses=clauses,
        polar=polar,
        wants_account=wants_account or bool(contrasted),
        is_broad=bool(contrasted) or is_summary or is_ranking or is_survey or is_manifold,
        is_summary=is_summary,
        is_personal=bool(lexicon.FIRST_PERSON.search(_ASKING_I.sub("", text))) or not (asks or polar),
    )


def subject_words(text: str, language: str) -> list[str]:
    """The words of a text that carry its subject, as they were typed."""
    tokens = (_WRAPPING.sub("", token) for token in text.split())
    plain = (re.sub(r"(?:n['’]t|['’]s)$", "", token) for token in tokens)
    return [token for token in plain if set(content_words(token, language)) - lexicon.FRAMING]


def _spelt_out_periods(text: str) -> str:
    """ "FY2022" is one word to an index, and reports write "fiscal 2022"."""
    text = re.sub(r"\bFY ?((?:19|20)\d\d)\b", r"fiscal \1", text)
    return re.sub(r"\b(Q[1-4])['’-]?((?:19|20)\d\d)\b", r"\1 \2", text)


def _asks_for_a_summary(text: str) -> bool:
    """ "How do I sum up a column" and "what does summarise() do" do not."""
    cue = lexicon.SUMMARY.search(text)
    if (
        not cue
        or text[cue.end() :].startswith("(")
        or re.search(r"\b(?:how|why|does|do i)\b", text[: cue.start()], re.I)
    ):
        return False
    return lexicon.THE_DOCUMENT.issuperset(subject_words(text[: cue.start()].lower(), "en"))


def summary_subject(text: str, language: str) -> list[str]:
    """What is to be summarised, or nothing for all that is searched."""
    said = subject_words(lexicon.SUMMARY.sub(" ", text), language)
    return [word for word in said if word.lower() not in lexicon.THE_DOCUMENT]


def without_framing(question: str) -> str:
    """ "Hi, can you tell me when it opens, thanks" asks "when it opens"."""
    found = list(_WORD.finditer(question))
    said = [word[0].lower() for word in found]
    first = 0
    for at, word in enumerate(said):
        is_addressed = not lexicon.SPEAKERS.isdisjoint(said[: at + 2]) or word in ("wondering", "curious", "explain")
        if lexicon.QUESTION_WORD.fullmatch(word):
            break
        if word in lexicon.ASKING_VERBS and is_addressed:
            rest = next((n for n in range(at + 1, len(said)) if said[n] not in ("me", "us", "out", "about")), at + 1)
            # In "can I check a file" the verb is what is asked about.
            if word in ("tell", "explain") or _opens_a_question(said[rest : rest + 1]):
                first = rest
        elif (word in lexicon.PLEASANTRIES or said[at - 1 : at + 1] == ["quick", "one"]) and at <= first + 1:
            is_set_off = not question[found[at].end() :].startswith(" ") or _opens_a_question(said[at + 1 : at + 2])
            first = at + 1 if is_set_off or word in ("hey", "hi", "please") else first
        elif word not in STOPWORDS["en"] | lexicon.FRAMING | lexicon.SPEAKERS | {"trying", "love", "happen"}:
            break
    last = len(said)
    while last > first + 1 and said[last - 1] in ("please", "pls", "thanks", "thx"):
        last -= 1
    if not any(content_words(word) for word in said[first:last]):
        return question
    end = found[last - 1].end() if last < len(said) else len(question)
    return question[found[first].start() if first else 0 : end]


def _opens_a_question(said: Sequence[str]) -> bool:
    return any(
        word in ("if", "whether", *lexicon.AUXILIARIES, *lexicon.PLEASANTRIES) or lexicon.QUESTION_WORD.fullmatch(word)
        for word in said
    )


def _with_details(text: str, language: str) -> tuple[str, str]:
    asked, mark, details = text.rpartition("? ")
    if len(subject_words(asked, language)) < _COMPLETE or details.endswith("?") or len(details.split()) < _COMPLETE:
        return _shortened(text), ""
    return _shortened(asked + mark.strip()), _shortened(details)


def _shortened(text: str) -> str:
    """What is pasted, such as a traceback, has its point at the start or the end."""
    if len(text) <= _LONGEST:
        return text
    start, end = text[: _LONGEST // 2], text[-_LONGEST // 2 :]
    return f"{start.rpartition(' ')[0] or start} {end.partition(' ')[2] or end}"


def _with_subject(text: str, earlier: Sequence[str], language: str) -> str:
    def leans_back(turn: str) -> bool:
        own = subject_words(turn, language)
        pronoun = lexicon.ANAPHOR.search(turn)
        # A pronoun that comes after a subject of the question's own refers to that.
        points_back = pronoun and len(subject_words(turn[: pronoun.start()], language)) < 3
        is_elliptical = len(own) <= _ELLIPTICAL and not (own and _DEFINITION.match(turn))
        return bool(points_back or lexicon.CONTINUATION.match(turn) or is_elliptical)

    topics = [turn for turn in earlier if subject_words(turn, language)]
    if not topics or not leans_back(text):
        return text
    topic = next((turn for turn in topics if not leans_back(turn)), topics[0])
    said = subject_words(_TASK.sub("", topic), language) or subject_words(topic, language)
    names = [name.text for name in proper_names(topic)] or [word for word in said if is_identifier(word)]
    subject = " ".join(word for word in names or said[:5] if word.lower() not in text.lower())
    if not subject:
        return text
    pronoun = lexicon.ANAPHOR.search(text)
    if pronoun and pronoun[0].isascii():
        return f"{text[: pronoun.start()]}{subject}{text[pronoun.end() :]}"
    return f"{subject}: {text}"


def _polar_clause(text: str) -> str:
    for start in _CLAUSE_START.finditer(text):
        clause, word = re.split(r"\?|\.\s", text[start.end() :])[0], start[1].lower()
        is_indirect = word == "whether" or (word == "if" and not start.start() and "," not in clause)
        if lexicon.QUESTION_WORD.fullmatch(word):
            return ""
        if word in lexicon.AUXILIARIES or is_indirect:
            return "" if " or " in clause.lower().removesuffix(" or not") else clause
    return ""


def _clauses(text: str, language: str) -> tuple[str, ...]:
    parts = [part.strip(" ,.?？") for part in _NEXT_QUESTION.split(text)]
    # In "the man who wrote X and who died in Y" one thing is asked; the first part must be a question by itself.
    is_split = len(parts) > 1 and len(lexicon.QUESTION_WORD.findall(parts[0])) <= 1
    asked = [part for part in parts if subject_words(part, language)] if is_split else []
    return tuple(asked) if len(asked) > 1 else ()


def _contrasted(text: str) -> tuple[str, ...]:
    """The sides of "A vs B", "how does A differ from B" and "the difference between A and B"."""
    first, *others = lexicon.VERSUS.split(text)
    if others and (re.search(r"(?:^| )(?:in|for|with|on|of|to|from|install|open|use)$", first) and len(others) == 1):
        return ()  # with no first side, "vs" is part of a name
    # "Who won A vs B" names an event.
    if others and not re.match(r"who\b|what did\b", text, re.IGNORECASE):
        return _distinct([_SIDE_BEGINS.split(f"{first} ")[-1], *others[:-1], _SIDE_ENDS.split(others[-1])[0]])
    if differs := lexicon.DIFFERS.match(text):
        return _distinct([differs[1], _SIDE_ENDS.split(differs[2] or differs[3])[0]])
    cue = lexicon.COMPARISON.search(text)
    if not cue:
        return ()
    if cue[0].isascii():
        listed = re.split(r"[:;?]|\.\s|,? (?:and )?(?:which|what|when)\s|\s(?:for|in|on)\s", text[cue.end() :])[0]
        # In "the fee of Acme and Birch", the fee is what is asked of both.
        listed = re.sub(r"^ the [a-z -]+ of (?=[A-Z])(?!.* of )", "", listed)
    else:  # Chinese and Korean name the things first
        listed = re.sub(r"(?:之间)?(?:的|有什么|有何|有哪些|의)?\s*$", "", text[: cue.start()])
    return _distinct(_LIST_SEPARATOR.split(listed.strip()))


def _alternatives(text: str) -> tuple[str, ...]:
    """The sides of "Which is older, A or B?" and "A, B or C: which should I pick?"."""
    if before := re.match(r"([^:?]+ or [^:?,]+)(?::| -|,) (?:which|what|who)\b", text, re.IGNORECASE):
        return _distinct(re.split(r",? or |, ", before[1]))
    after = re.match(r"(?:wh|chi|qual)[^,:]*[,:] (.+) (?:or|o) ([^?]+)\??$", text, re.IGNORECASE)
    return _distinct([after[1], after[2]]) if after else ()


def _distinct(sides: Sequence[str]) -> tuple[str, ...]:
    found = tuple(dict.fromkeys(side.strip(" ,.?!\"“”'？") for side in sides))
    return found if len(found) > 1 and all(map(_WORD.search, found)) else ()
