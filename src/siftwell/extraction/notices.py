"""How pages word the things that stand in a reader's way, in a dozen languages."""

import re

from siftwell.text.patterns import deferred


def _any_of(phrases: str) -> re.Pattern[str]:
    """Patterns apart by semicolons or lines."""
    return deferred(
        re.compile, "|".join(part.strip() for part in re.split("[;\n]", phrases) if part.strip()), re.IGNORECASE
    )


CHALLENGE = _any_of(r"""
    ^just a moment; ^attention required; ^access denied\W*($|[-|]); ^(403 )?forbidden$; ^pardon our interruption
    checking (if the site connection|your browser); verif(y|ying) (that )?you('re| are) (a )?(human|not a (ro)?bot)
    (are you|you are not|you're not|i'm not|i am not) a (ro)?bot; unusual (traffic|activity) from your
    (complete|solve) the (security check|captcha); you have been blocked; press (&|and) hold to confirm
    review the security of your connection; request unsuccessful\. incapsula; you don't have permission to access
    dass sie (ein mensch|kein roboter) sind; ^zugriff verweigert; vous (êtes (un )?humain|n'êtes pas un robot)
    que (eres|usted es) (un )?(ser )?humano; no (eres|soy) un robot; (essere|sei) un essere umano
    non (sei|sono) un robot; não (é|sou) um robô; geen robot bent; вы не робот
    人机验证; 请完成.{0,4}验证; 验证您是(否是)?真人; ロボットではありません; 人間であることを確認
    로봇이 아닙니다; 사람인지 확인""")

NOT_FOUND = _any_of(r"""
    ^(error |http )?404( error)?\W*($|not found|page|file|[-|–—])
    (^|[-|–—!] )(page |file |article )?not found\W*($|[-|–—])
    \b(page|article|url)( (that )?you.{0,30})? (was not|could not be|couldn't be|cannot be|can't be) found
    \b(this page|that page|(page|article) (that )?you.{0,30}) (does not|doesn't|no longer) exist
    \b(this|that) (page|article|content) (is no longer|isn't|is not) available
    (can't|cannot|couldn't|could not|unable to) (seem to )?find (the|that|this) page
    page you.{0,25} (might|may) have been (re)?moved; ^this domain (is|may be) for sale
    ^(50[0234] )?(internal server error|service (temporarily )?unavailable|bad gateway)$
    seite (wurde |konnte )?(leider )?nicht gefunden; seite existiert (leider )?nicht; page (introuvable|non trouvée)
    page .{0,30}n'existe (pas|plus); página no encontrada; página .{0,30}(no|não) existe
    pagina non (è stata )?trovata; pagina .{0,30}non esiste; página não (foi )?encontrada; pagina niet gevonden
    страница не найдена; (页面|网页|頁面)(不存在|未找到|没有找到); 找不到.{0,6}(页面|网页|頁面)
    ページ[がは]見つかりません; 페이지를 찾을 수 없""")

WALL = _any_of(r"""
    (^|[.!?,] |please )(sign|log) ?(in|up)( or [\w ]{3,25})? to (continue|read|keep reading|(view|see|access) this)
    \b(subscribe|register|create an? (free )?account)\b[\w ]{0,18} to (continue|read|unlock|keep reading)
    you (must|need to) (be (logged|signed) in|log ?in|sign in|be a \w+) to (continue|(read|view|see|access) this)
    (article|content|story|post) is (only |available |reserved |exclusive )*(for|to) (\w+ )?(subscribers|members)
    already a (paid )?(subscriber|member)\?; reached your .{0,25}(article limit|free articles)
    to (continue|keep) reading[\w ]{0,15}\W+(please )?(subscribe|sign|log|register)
    melden sie sich an, um; um weiterzulesen; nur für abonnenten; réservée? aux abonnés; (connectez|abonnez)-vous pour
    (inicia|inicie) sesión para (continuar|leer|ver|seguir); suscríbete para; exclusivo para (suscriptores|assinantes)
    (accedi|abbonati|registrati) per (continuare|leggere); riservato agli abbonati
    (faça login|assine) para (continuar|ler); log in om verder; alleen voor abonnees; войдите.{0,30}чтобы
    请先?登录; 登录后.{0,4}(查看|阅读|继续); 订阅后.{0,4}阅读; ログインしてください; 会員限定
    로그인이 필요; 로그인 후 (이용|확인)""")

LOGIN = _any_of(r"\b(log ?in|sign ?in|anmelden|connexion|accedi|sesión|entrar|inloggen|вход)\b; 登录; ログイン; 로그인")

SCRIPTS = _any_of(r"""
    (enable|turn on|activate|requires?|needs?|without) javascript
    javascript (is|must be|seems to be) (required|disabled|enabled|needed|not)
    (aktivieren sie|activer|activez|abilita(re)?|attiva(re)?|habilit[ae]r?|activ[ae]r?|ative) (le |il |o )?javascript
    javascript (aktivieren|inschakelen); включите javascript; (启用|开启) ?javascript; javascript ?を有効
    (javascript|자바스크립트) ?를 (활성화|사용)""")

LOADING = _any_of(r"^\W*(loading|please wait|caricamento|chargement|cargando|carregando|wird geladen|加载中|로딩)")

CONSENT = _any_of(r"""
    \bwe( and our .{0,20}partners)? (also )?use .{0,30}cookies; \b(this|our) (web)?site uses .{0,20}cookies
    you (agree|consent) to .{0,25}use of cookies; (wir|website|seite) (verwende[nt]|nutzen|nutzt|setzen) .{0,30}cookies
    (nous utilisons|ce site (web )?utilise|partenaires utilisons) .{0,30}cookies
    (utilizziamo|usiamo|(questo|nostro) sito (web )?(utilizza|usa|fa uso)) .{0,30}cookie
    (utilizamos|usamos|este (sitio|site) (web )?(utiliza|usa)) .{0,30}cookies
    ((wij|we) gebruiken|deze (web)?site (gebruikt|maakt gebruik)) .{0,30}cookies
    (мы используем|сайт использует) .{0,20}(cookie|куки); (我们|我們|本网站|本網站|本站).{0,6}使用.{0,8}cookie
    当.{0,3}サイト.{0,40}(cookie|クッキー).{0,12}使用; (사이트|당사|저희).{0,50}쿠키를 사용""")

COOKIE = _any_of("cookie; 쿠키; クッキー; куки")

CONSENT_CHOICE = _any_of(r"""
    cookie; consent; your privacy; personali[sz]ed (ads|content); our partners; \b(accept|reject) all; einwilligung
    datenschutz; vie privée; privacidad; 쿠키; 隐私; クッキー; куки""")

READ_MORE = _any_of(r"""
    (…|\.\.\.)\]?$; (read more|continue reading|full story|weiterlesen|lire la suite|leggi tutto|leer más)\W*$
    (leia mais|阅读全文|더 ?보기|続きを読む)\W*$""")
