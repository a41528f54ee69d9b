"""The closed classes of words that show what a question is after, in English, Italian, Korean and Chinese.

None depends on letter case or punctuation, which people leave out.
"""

import re

from siftwell.text.patterns import deferred
from siftwell.text.words import terms


def _any_of(spaced: str, unspaced: str = "") -> re.Pattern[str]:
    """`spaced` must match whole words; `unspaced` is for scripts that do not part them."""
    pattern = rf"(?<![^\W\d])(?:{' '.join(spaced.split()).replace('| ', '|')})(?![^\W\d])"
    return deferred(re.compile, f"{pattern}|{unspaced}" if unspaced else pattern, re.IGNORECASE)


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Conversation around a question: greetings and fillers, and the verbs by which one asks to be told.
PLEASANTRIES = _set(
    "hey hi hello please pls thanks thank thx ok okay so well um hmm btw sorry quick question nice cool"
)
ASKING_VERBS = _set("tell know wonder wondering curious ask remind idea remember recall explain show find figure check")
SPEAKERS = _set("i me you we us anyone anybody someone any")
# Words that say nothing of a question's subject.
FRAMING = PLEASANTRIES - {"question", "quick", "cool", "well"} | _set(
    """tell explain need want know get make use using good way ways like something thing things vs versus difference
    differences compare comparison pros cons many much mean means happen happens say says really actually possible
    latest newest still also one m d ll ve re don doesn didn isn aren won"""
)

AUXILIARIES = _set("is are am was were do does did has have had can could should will would may must")
QUESTION_WORD = _any_of(
    "who|whom|whose|what|when|where|which|how|why|chi|che|cosa|qual[ei]?|quando|dove|quant[oaie]|come|perch[eé]",
    "무엇|언제|어디|누구|얼마|몇|어떻게|왜|什么|哪|谁|多少|几|何",
)
FIRST_PERSON = deferred(re.compile, r"\b(?:i(?= [a-z]|['’])|my|me|we|our)\b", re.IGNORECASE)
# Asks for a procedure or a cause, which no span of a few words gives.
HOW_OR_WHY = _any_of(
    "why|how (?:is|are|do|does|can|could|should|would|to|come)|steps|come (?:si|posso|faccio)|perch[eé]",
    "어떻게|방법|왜|如何|怎么|怎样|为什么",
)
MEASURE = _any_of("how (?:many|much|long|old|often|big|large|far|high|fast|tall|wide|deep|heavy|soon)")
FREQUENCY = _any_of("every|each|once|twice|always|never|(?:hour|dai|night|week|month|quarter|year|annual)ly")
WHAT_IS = deferred(re.compile, r"^what(?:['’]?s| is| are) (?:an? |the )?", re.IGNORECASE)
WHEN = _any_of("when|(?:what|which) (?:year|date|day|month|time)")
QUANTITY = _any_of(
    r"""price|cost|fees?|budget|allowance|salary|limit|maximum|minimum|default|size|number|rate|amount|total|age|length|
    height|weight|area|capacity|duration|period|percent(?:age)?|temperature|timeout|population|revenues?|sales|income|
    rent|deposit|wages?|profit"""
)
OF_IT = deferred(re.compile, r"\band (?:its|their) ([^?.,]{3,40})", re.IGNORECASE)
# Words for one thing that have other stems: irregular forms, and the few synonyms that every field shares.
_ALIKE = """begin began begun start, build built, buy bought purchase, choose chose chosen, cost price, die died death,
    born birth, find found, give gave given, grow grew grown, hold held, keep kept retain, lead led, lose lost,
    make made, maximum max limit, minimum min, pay paid, sell sold, send sent, spend spent, take took taken, win won,
    write wrote written, child children, person people, employee staff, year annual yearly, month monthly, week weekly,
    day daily, remove delete, enable activate, disable deactivate, folder directory, effect impact affect"""
SYNONYMS = {stem: group for alike in _ALIKE.split(",") for group in [frozenset(terms(alike))] for stem in group}
ANAPHOR = _any_of(
    r"it|its|they|them|their|he|him|she|his|her|these|those|(?:this|that|there|one)(?=\W*$| (?:is|are|be|mean|work))",
    "它|那|그",
)
CONTINUATION = deferred(re.compile, r"(?:and|but|also|what about|how about|what if)\b", re.IGNORECASE)

VERSUS = deferred(re.compile, r"(?<!^)\s+(?:vs\.?|versus)\s+", re.IGNORECASE)
DIFFERS = deferred(
    re.compile,
    r"how (?:is|are|do|does) (?!(?:i|we|you|one) )(.+?) "
    r"(?:(?:different|differ|compare) (?:from|to|than|with) (.+)|and (.+) differ(?:ent)?\W*$)",
    re.IGNORECASE,
)
COMPARISON = _any_of(
    r"""differences? between|compare(?! (?:to|with))|comparison (?:of|between)|choose between|trade-?offs? between|
    differenz[ae] [tf]ra|confronto [tf]ra|confronta""",
    "차이|비교|区别|區別|差异|对比|比较一下",
)
RANKING = _any_of(r"best(?! way)|top \d+|most popular|miglior[ei]", "최고|추천|最好|最佳|推荐")
SURVEY = _any_of(
    r"""what (?:should|do) (?:i|we) (?:need to )?know about|what(?:'s| is) (?:happening|going on) (?:with|in)|
    (?:brief me|briefing) (?:on|about)|the latest on|(?:my|our|the|what|which) options|basics of|what are the different|
    options (?:for|to)|alternatives|ways (?:to|of)|pros and cons|advantages|disadvantages|
    benefits|trade-?offs|overview|best practices?|tips|tell me (?:more )?about|guide to|introduction to|strategies|
    how (?!to |many |much |long |often |\w+ (?:i|we) )[^?.,]{1,60} works?(?=\W*$)|opzioni|
    vantaggi|svantaggi|panoramica|pro e contro|come funziona(?:no)?""",
    "장단점|개요|종류|优缺点|概述|介绍一下|有哪些(?:方法|方式)",
)
SUMMARY = _any_of(
    r"""summari[sz]e|summary(?= of|\W*$)|sum up|(?:main|key) (?:points|ideas|findings|takeaways)|tl;?dr|the gist|
    what(?:'s| is) (?:this|it)(?: \w+)? about|riassum\w+|riassunto|punti principali""",
    "요약|总结|概括|摘要",
)
THE_DOCUMENT = _set(
    "give write short brief document documents doc docs file files folder text page pages pdf notes everything"
)

TEMPORAL = _any_of(
    r"""(?<![\d.:])(?:19|20)\d\d(?!\d|-bit)|today|yesterday|(?:this|last|past) (?:week|month|year)|latest|newest|
    recent(?:ly)?|current(?:ly)?|nowadays|news(?= (?:on|about|from)|\W*$)|oggi|
    ultim[ei] notizie|recent[ei]|quest'anno""",
    "오늘|최신|최근|올해|今天|最新|最近|今年",
)
OF_TODAY = _any_of(
    r"who(?:'s| is| are| holds)|recent(?:ly)?|current(?:ly)?|latest|newest|now|just|today|this (?:week|month|year)"
)
# "Which country" is answered by a passage that never says "country".
KIND_ASKED = deferred(
    re.compile, r"\b[Ww]hich ([a-z-]+(?: [a-z-]+(?=\W*$| (?:is|was|has|did|[a-z]+ed|won|just|recently) ))?)"
)
NEWEST = _any_of("latest|newest|most recent|current|ultim[aoei]", "최신|最新")
TIME_RANGES = {
    "day": _any_of("today|yesterday|oggi", "오늘|今天"),
    "week": _any_of("week"),
    "month": _any_of("month|news|notizie"),
    # "Current" is too common a word to shut out older pages for.
    "year": _any_of(r"\d+|year|latest|newest|recent\w*|anno", "최신|최근|올해|最新|最近|今年"),
}
QUALITATIVE = _any_of(
    r"""best|top|worst|cheapest|cheap|fastest|safest|easiest|most \w+|popular|reliable|recommended|lightweight|free|
    miglior[ei]|peggior[ei]""",
    "최고|추천|最好|最佳|最快",
)
SPATIAL = deferred(
    re.compile, r"\b(?:in|near|around|across)\ (?:the\ )?([A-Z][a-z]+(?:\ [A-Z][a-z]+)*|[A-Z]{2}\b)|\b(near me)"
)

SOURCE_TYPES = {
    "paper": _any_of(
        "papers?|stud(?:y|ies)|research|evidence|trials?|meta-analysis|peer.reviewed|ricerca", "논문|연구|论文|研究"
    ),
    "news": _any_of("news|latest|announced?|today|this week|notizie", "뉴스|新闻"),
    "code": _any_of("librar(?:y|ies)|frameworks?|packages?|github|repositor(?:y|ies)|open.source|sdk|implementations?"),
    "discussion": _any_of("opinions?|experiences?|reviews?|worth it|error|exception|opinioni", "후기|评价"),
}
HIGH_STAKES = _any_of(
    r"""official|law|legal|tax|regulations?|dose|dosage|treatment|symptoms?|side effects?|medical|disease|vaccines?|
    statistics|evidence|stud(?:y|ies)|legge|ufficiale""",
    "법률|공식|치료|法律|官方|治疗",
)
