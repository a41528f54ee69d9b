"""Whether a page's text is what the reader came for, or something that stands in its way."""

import re
from dataclasses import dataclass, field

from siftwell.extraction.draft import Piece
from siftwell.extraction.passages import word_count
from siftwell.records.documents import Document

LOW_CONFIDENCE = 0.5
"""A document whose confidence is below this is not evidence, and its first note says why."""

_SCRIPTS_NOTE = "the page needs scripts to show its text"
_CONSENT_NOTE = "the page is only a cookie notice"

_WALL_WORDS = 150  # a page that says more than this has something besides its notice
_BARE_WORDS = 25


@dataclass(slots=True)
class Page:
    """What was seen of a web page besides the text that was kept."""

    title: str
    has_scripts: bool
    has_password: bool
    noscript: str
    is_manual: bool = False
    consent: str = ""  # the cookie notices that were taken out
    pieces: list[Piece] = field(default_factory=list)  # with the lists of links still in


def _any_of(phrases: str) -> re.Pattern[str]:
    """Patterns apart by semicolons or lines."""
    return re.compile("|".join(part.strip() for part in re.split("[;\n]", phrases) if part.strip()), re.IGNORECASE)


_CHALLENGE = _any_of(r"""
    ^just a moment; ^attention required; ^access denied; ^(403 )?forbidden$; ^pardon our interruption
    checking (if the site connection|your browser); verif(y|ying) (that )?you('re| are) (a )?(human|not a (ro)?bot)
    (are you|you are not|you're not|i'm not|i am not) a (ro)?bot; unusual (traffic|activity) from your
    (complete|solve) the (security check|captcha|challenge); you have been blocked; press (&|and) hold
    review the security of your connection; request unsuccessful\. incapsula; you don't have permission to access
    dass sie (ein mensch|kein roboter) sind; ^zugriff verweigert; (vous êtes (un )?humain|n'êtes pas un robot)
    (eres|es) (un )?(ser )?humano; no (eres|soy) un robot; (essere|sei) un essere umano; non (sei|sono) un robot
    não (é|sou) um robô; geen robot bent; вы не робот; 人机验证; 请完成.{0,4}验证; 验证您是(否是)?真人
    ロボットではありません; 人間であることを確認; 로봇이 아닙니다; 사람인지 확인""")
_NOT_FOUND = _any_of(r"""
    ^(error |http )?404( error)?\W*($|not found|page|file|[-|–—]); ^(oops\W+)?(page |file |article )?not found\W*($|[-|–—])
    \b(page|article|content|url)( (that )?you('re| are| were)? (requested|looking for))? (was not|is not|could not be|couldn't be|cannot be|can't be|not) found
    \b(this|that|the) (page|article)( (that )?you('re| are| were)? (requested|looking for))? (does not|doesn't|no longer|is no longer|isn't|is not) (exists?|available)
    (can't|cannot|couldn't|could not|unable to) (seem to )?find (the|that|this) page; page you.{0,25} (might|may) have been (re)?moved
    seite (wurde |konnte )?(leider )?nicht gefunden; seite existiert (leider )?nicht; page (introuvable|non trouvée)
    page .{0,30}n'existe (pas|plus); página no encontrada; página .{0,30}(no|não) existe; pagina non (è stata )?trovata
    pagina .{0,30}non esiste; página não (foi )?encontrada; pagina niet gevonden; страница не найдена
    (页面|网页|頁面)(不存在|未找到|没有找到); 找不到.{0,6}(页面|网页|頁面); ページ[がは]見つかりません; 페이지를 찾을 수 없
    ^(50[0234] )?(internal server error|service (temporarily )?unavailable|bad gateway)$; ^this domain (is|may be) for sale""")
_WALL = _any_of(r"""
    (sign|log) ?(in|up)( or [\w ]{3,25})? to (continue|read|view|see|access|keep reading)
    (subscribe|register|create an? (free )?account)( now| today| for free)?( or [\w ]{3,15})? to (continue|read|view|access|unlock|keep reading)
    you (must|need to|have to) (be (logged|signed) in|log ?in|sign in|be a (subscriber|member)) to (continue|read|view|see|access) ?(this|the (page|article|content)|\W*$)
    (article|content|story|post) is (only )?(available |reserved |exclusive )?(only )?(for|to) (\w+ )?(subscribers|members)
    already a (paid )?(subscriber|member)\?; reached your .{0,25}(limit|free articles); to (continue|keep) reading\W+(please )?(subscribe|sign|log|register)
    melden sie sich an, um; um weiterzulesen; nur für abonnenten; réservée? aux abonnés; (connectez|abonnez)-vous pour
    (inicia|inicie) sesión para (continuar|leer|ver|seguir); suscríbete para; exclusivo para (suscriptores|assinantes)
    (accedi|abbonati|registrati) per (continuare|leggere); riservato agli abbonati; (faça login|assine) para (continuar|ler)
    log in om verder; alleen voor abonnees; войдите.{0,30}чтобы; 请先?登录后?; 登录后.{0,4}(查看|阅读|继续); 订阅后.{0,4}阅读
    ログインしてください; 会員限定; 로그인이 필요; 로그인 후 (이용|확인)""")
_LOGIN = _any_of(
    r"\b(log ?in|sign ?in|anmelden|connexion|accedi|sesión|entrar|inloggen|вход)\b; 登录; ログイン; 로그인"
)
_SCRIPTS = _any_of(r"""
    (enable|turn on|activate|requires?|needs?|without) javascript; javascript (is|must be|seems to be) (required|disabled|enabled|needed|not)
    (aktivieren sie|activer|activez|abilita(re)?|attiva(re)?|habilit[ae]r?|activ[ae]r?|ative|включите) (le |il |o )?javascript
    javascript (aktivieren|inschakelen); (启用|开启) ?javascript; javascript ?を有効; (javascript|자바스크립트) ?를 (활성화|사용)""")
_LOADING = _any_of(r"^\W*(loading|please wait|caricamento|chargement|cargando|carregando|wird geladen|加载中|로딩)")
_CONSENT_CHOICE = _any_of(r"""
    cookie; consent; your privacy; personali[sz]ed (ads|content); our partners; \b(accept|reject) all; einwilligung
    datenschutz; vie privée; privacidad; 쿠키; 隐私; クッキー; куки""")
_READ_MORE = _any_of(r"""
    (…|\.\.\.)\]?$; (read more|continue reading|full story|weiterlesen|lire la suite|leggi tutto|leer más|leia mais)\W*$
    (阅读全文|더 ?보기|続きを読む)\W*$""")


def needs_scripts(document: Document) -> bool:
    """Whether a browser would likely find text on this page that plain HTTP did not."""
    return _SCRIPTS_NOTE in document.notes


def judge(page: Page, kept: list[Piece]) -> tuple[float, list[str]]:
    """The confidence and, if it is low, the reason. Above the line it grows with the amount of text."""
    words = sum(word_count(piece.text) for piece in kept if piece.kind != "heading")
    reason = _obstacle(page, kept, words)
    if reason:
        return (0.1 if words < _WALL_WORDS else 0.3), [reason]
    return (1.0 if page.is_manual else round(min(1.0, 0.7 + words / 1000), 2)), []


def _obstacle(page: Page, kept: list[Piece], words: int) -> str | None:
    if not page.is_manual:
        if words < _WALL_WORDS and (notice := _notice(page, words)):
            return notice
        if page.consent and _share(kept, _CONSENT_CHOICE) > 0.7 and words < 2 * _WALL_WORDS:
            return _CONSENT_NOTE
        if _is_teasers(page.pieces):
            return "the page is a list of teasers for other pages"
    if words:
        return None
    return "the page is only a list of links" if page.is_manual or page.pieces else "the page has no text"


def _notice(page: Page, words: int) -> str | None:
    """Why a short page is short. A notice counts in the title or a heading, or as a good part of the text."""
    titles = [page.title, *(piece.text for piece in page.pieces[:8] if piece.kind == "heading")]
    titles = [title.replace("’", "'") for title in titles]

    def says(pattern: re.Pattern[str], share: float = 0.3) -> bool:
        return any(pattern.search(title) for title in titles) or _share(page.pieces, pattern) > share

    if says(_CHALLENGE):
        return "the page is a challenge or a refusal meant for robots"
    if says(_NOT_FOUND):
        return "the page says that it was not found"
    if says(_WALL, 0.08) or (page.has_password and (words < _BARE_WORDS or says(_LOGIN))):
        return "the text is behind a login or a paywall"
    bare = words < _BARE_WORDS
    has_sentence = any(
        piece.kind != "heading" and word_count(piece.text) >= 5 and not _LOADING.search(piece.text)
        for piece in page.pieces
    )
    if page.consent and not has_sentence:
        return _CONSENT_NOTE
    if _share(page.pieces, _SCRIPTS) > 0.5 and (bare or page.has_scripts):
        return _SCRIPTS_NOTE
    if page.has_scripts and bare and (not has_sentence or _SCRIPTS.search(page.noscript)):
        is_menu = sum(piece.linked > 0.75 for piece in page.pieces) > 20
        return None if is_menu else _SCRIPTS_NOTE
    return None


def _share(pieces: list[Piece], pattern: re.Pattern[str]) -> float:
    """How much of the text lies in pieces that match."""
    matching = sum(
        len(piece.text) for piece in pieces if piece.kind != "code" and pattern.search(piece.text.replace("’", "'"))
    )
    return matching / max(1, sum(len(piece.text) for piece in pieces))


def _is_teasers(pieces: list[Piece]) -> bool:
    """Whether most of the text is short blurbs, each cut off or under a headline that leads elsewhere."""
    teasers = teased = total = 0
    for before, piece in zip([None, *pieces], pieces, strict=False):
        if piece.kind == "heading" or piece.linked > 0.9:
            continue
        words = word_count(piece.text)
        total += words
        headlined = before is not None and before.linked > 0.9 and before.kind == "heading"
        if piece.kind != "code" and words < 70 and (headlined or _READ_MORE.search(piece.text[-30:])):
            teasers += 1
            teased += words
    return teasers >= 3 and teased > 0.6 * total
