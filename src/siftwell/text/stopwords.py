"""Function words: they carry no topic, and they tell languages of the Latin script apart."""

_LISTS = {
    "en": """a about above after again all also am an and any are as at be because been before being below between both
        but by can could did do does doing done down during each few for from further had has have having he her here
        hers him his how i if in into is it its itself just may me might more most must my no nor not of off on once
        only or other our out over own s same shall she should so some such t than that the their theirs them then there
        these they this those through to too under until up us very was we were what when where which while who whom
        whose why will with would you your""",
    "it": """a ad agli ai al all alla alle allo anche c che chi ci cioè come con cos cosa cui d da dagli dai dal dall
        dalla dalle degli dei del dell della delle dello di dove e ed era erano essere fa fare fra fu furono gli ha
        hanno ho i il in io l la le lo loro ma mi mio ne negli nei nel nell nella nelle nello non o per perché più posso
        può qual quale quali quando quanta quante quanti quanto quella quello questa questi questo se si sia sono stata
        state stati stato su sua sue sugli sui sul sull sulla sulle suo suoi tra un una uno viene è""",
    "es": """a al como con cuál cuáles cuándo cuánto cuántos cómo de del dónde el en era es esta este fue ha hay la las
        lo los más no o para pero por puedo que quién qué se ser son su sus un una y""",
    "fr": """a au aux avec ce ces combien comment d dans de des du elle en est et il je l la le les ne ont ou où par pas
        plus pour pourquoi qu quand que quel quelle quelles quels qui quoi sa se ses son sont sur un une à été""",
    "de": """als am an auf aus bei das dem den der des die ein eine einen einer es für gibt hat ich im in ist kann man
        mit nach nicht oder sich sind und von wann war warum was welche welcher welches wer werden wie wird wo wurde zu
        zum zur""",
    "pt": """a ao as com como da das de do dos e em era foi mais na nas no nos não o onde os ou para por posso quais
        qual quando quanto que quem se ser seu sua são um uma é""",
    "nl": """aan als bij dat de die een en er het hoe ik in is kan met naar niet of op te van voor waar waarom wanneer
        was wat welke werd wie wordt zijn""",
    "zh": """的 了 是 在 和 与 吗 呢 什么 哪些 哪个 哪里 如何 怎么 怎样 为什 多少 是什 是谁 是哪 了什 是多 么是 么时
        时候""",
    "ko": """무엇 엇인 인가 가요 어떻 떻게 나요 하나 니까 습니 니다 어디 언제 누구 어떤 하는 있나 하려 려면 합니 입니
        에서 으로 은 는 이 가 을 를 의 에 왜""",
}

STOPWORDS: dict[str, frozenset[str]] = {language: frozenset(words.split()) for language, words in _LISTS.items()}
