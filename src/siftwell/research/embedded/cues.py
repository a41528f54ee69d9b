"""The wording that shows what a question is after, in English, Italian, Korean and Chinese."""

import re


def _cue(spaced: str, unspaced: str = "") -> re.Pattern[str]:
    """`spaced` must match whole words; `unspaced` is for scripts that do not part them."""
    pattern = rf"(?<![a-z])(?:{' '.join(spaced.split()).replace('| ', '|')})(?![a-z])"
    return re.compile(f"{pattern}|{unspaced}" if unspaced else pattern, re.IGNORECASE)


VERSUS = _cue(r"vs\.?|versus")
# The editor, as against "tests vs code".
VS_CODE = re.compile(
    r"\bVS (?=[Cc]ode\b)|(?i:(?:^|\b(?:in|for|with|on|of|to|from|is|does|install|open|use) )vs (?=code\b))"
)
# In a question about the past, "A vs. B" is the name of a lawsuit, a match or a film.
EVENT = re.compile(r"(?:who|(?:what|when|where|why|how)(?: \w+)? (?:did|was|were|happened))\b", re.IGNORECASE)
COMPARISON = _cue(
    r"""differences? between|compare|comparison (?:of|between)|choose between|trade-?offs? between|
    differenz[ae] [tf]ra|confronto [tf]ra|confronta""",
    "차이|비교|区别|區別|差异|对比|比较一下",
)
LIKENESS = _cue(
    r"both|same|in common|share|either|differ|compared?|(?:more|less|\w+er) than|before|after|entramb[ie]|stess[oa]"
)
RANKING = _cue(r"best|top|leading|most popular|recommended|miglior[ei]", "최고|추천|最好|最佳|推荐")
SURVEY = _cue(
    r"""options|alternatives|ways (?:to|of)|pros and cons|advantages|disadvantages|benefits|trade-?offs|overview|
    best practices?|tips|tell me about|explain|guide to|introduction to|strategies|
    should (?:i|we) (?:switch|use|move|pick)|
    how (?:does|do) .{1,60} work|what are the (?:main|common|key|different) \w+|
    opzioni|vantaggi|svantaggi|panoramica|pro e contro|come funziona(?:no)?|quali sono i modi""",
    "장단점|개요|종류|优缺点|概述|介绍一下|有哪些(?:方法|方式)",
)
BENEFITS = _cue(r"gains?|pros|benefits?|upsides?|worth")
DRAWBACKS = _cue(r"lose|cons|catch(?:es)?\W*$|downsides?|drawbacks?|pitfalls?|go wrong|gotchas?|risks")
HOW_TO = _cue(
    r"how (?:do|can|should|would) (?:i|we|you|one)|how to|come (?:si|posso|faccio|\w+[aei]re)",
    "어떻게|방법|如何|怎么|怎样",
)
MANNER = _cue(
    r"fast|faster|slow|speed up|properly|safely|securely|efficiently|reliably|correctly|improve|tune|optimi[sz]e"
)
PERSONAL = re.compile(r"(?<!of )(?<![A-Z]\w{2} )\b(?:I|i)\b(?= [a-z]|'[a-z])|\b(?:my|me|we|our)\b|^(?:My|We|Our)\b")
REASON = _cue(r"why|perch[eé]", "왜|为什么")
ASKING = _cue(
    r"""who|whom|whose|what|when|where|which|how|chi|che|cosa|cos|qual|quale|quali|quando|dove|quant[oaie]|come""",
    "무엇|언제|어디|누구|얼마|몇|什么|哪|谁|多少|几|何",
)
YES_NO = re.compile(r"(?:is|are|was|were|do|does|did|has|have|had|can|could|should|will|would)\b", re.IGNORECASE)

# A thing named only by its relation to another: "X's father", "the director of X", "the city where X died".
_INDIRECT_ENGLISH = re.compile(
    r"""[\w)]['’]s?\ [a-z]
    | \bthe\ (?:[a-z-]+\ ){1,3}(?:of|behind)\ (?:the\ )?(?:[a-z]+\ )?["“A-Z]
    | \b(?:the|an?)\ (?:[\w-]+\ ){1,4}(?:who|whose|where|that|which)\b
    | \bwhose\b""",
    re.VERBOSE,
)
INDIRECT = {
    "en": _INDIRECT_ENGLISH,
    "it": re.compile(
        r"\b(?:il |lo |la |l['’] ?)[a-zà-ù]+ (?:(?:di|del|della|dello) (?:[a-z]+ )?[A-Z]|in cui |che ha )"
    ),
}
# What two compared things are compared through: "which film has the director born first".
RELATION = re.compile(
    r"\b(?:whose|(?:has|have|had) the(?! same)|their)\ ([a-z]+)"
    r"|\b(?!same)([a-z]+) of (?:the |both )?(?:[a-z]+ )?[\"“A-Z]"
)

# A comparison that only figures settle.
BY_AMOUNT = re.compile(
    r"\b(?:more|most|fewer|fewest) (?P<counted>[a-z]{3,}[^su\W]s)\b|\bcosts? (?:more|less)\b"
    r"|\b(?:is|are|was|were) (?:the )?"
    r"(?:long|short|tall|high|deep|wid|heavi|light|larg|bigg|small|cheap|fast)e(?:r|st)\b"
)

WANTS_NAME = _cue(r"who|whose|when (?:was|did)|where (?:was|did)|(?:in|at|on|from) (?:what|which)")
WANTS_DATE = _cue(
    r"when|(?:what|which) (?:year|date|month|day|century)|date of|birthday|quando|anno", "언제|时候|哪一?年|何时"
)
WANTS_NUMBER = _cue(
    r"""how (?:many|much|big|large|long|old|far|tall|high|often)|max(?:imum)?|limit|population|percent(?:age)?|
    quant[oaie]""",
    "얼마|몇|多少|几|多[长大久远]",
)

TEMPORAL = _cue(
    r"""(?<![\d.:])(?:19|20)\d\d(?!\d|-bit)|today|yesterday|(?:this|last|past) (?:week|month|year)|latest|newest|
    recent(?:ly)?|current(?:ly)?|nowadays|news|oggi|ultim[ei] notizie|recent[ei]|quest'anno""",
    "오늘|최신|최근|올해|今天|最新|最近|今年",
)
TODAY = _cue("today|yesterday|oggi", "오늘|今天")
THIS_WEEK = _cue("week")
THIS_MONTH = _cue("month|news|notizie")
QUALITATIVE = _cue(
    r"""best|top|worst|cheapest|cheap|fastest|safest|easiest|most \w+|popular|reliable|recommended|lightweight|free|
    miglior[ei]|peggior[ei]""",
    "최고|추천|最好|最佳|最快",
)
SPATIAL = re.compile(r"\b(?:in|near|around|across)\ (?:the\ )?([A-Z][a-z]+(?:\ [A-Z][a-z]+)*|[A-Z]{2}\b)|\b(near me)")

PAPERS = _cue(
    r"papers?|stud(?:y|ies)|research|evidence|trials?|meta-analysis|peer.reviewed|ricerca", "논문|연구|论文|研究"
)
NEWS = _cue(r"news|latest|announced?|today|this week|notizie", "뉴스|新闻")
CODE = _cue(r"librar(?:y|ies)|frameworks?|packages?|github|repositor(?:y|ies)|open.source|sdk|implementations?")
DISCUSSION = _cue(r"opinions?|experiences?|reviews?|worth it|error|exception|opinioni", "후기|评价")
HIGH_STAKES = _cue(
    r"""official|law|legal|tax|regulations?|dose|dosage|treatment|symptoms?|side effects?|medical|disease|vaccines?|
    statistics|evidence|stud(?:y|ies)|legge|ufficiale""",
    "법률|공식|치료|法律|官方|治疗",
)

# Words that frame a question and say nothing of its subject.
FRAMING = frozenset(
    """tell explain please need want know get make use using good way ways like something thing things vs versus
    difference differences compare comparison options pros cons many much""".split()  # noqa: SIM905
)
