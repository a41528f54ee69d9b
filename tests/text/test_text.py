import pytest
from hypothesis import given
from hypothesis import strategies as st

from siftwell.errors import InputError
from siftwell.text.files import decode
from siftwell.text.language import language_of
from siftwell.text.safe import one_line
from siftwell.text.sentences import sentence_spans, sentences
from siftwell.text.words import terms, words


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("defualt isolation level postgres", "en"),
        ("Who directed Les Résultats du Féminisme?", "en"),
        ("What does 北京 mean in the name of the city?", "en"),
        ("Come si installa un pacchetto con apt?", "it"),
        ("Wie installiere ich ein Paket mit apt?", "de"),
        ("apt로 패키지를 어떻게 설치하나요?", "ko"),
        ("如何用 apt-get install 安装软件包？", "zh"),
        ("パッケージをインストールするには？", "ja"),
        ("Πώς εγκαθιστώ ένα πακέτο;", "el"),
        ("", "en"),
        ("12345 678", "en"),
        ("max_wal_size vs min_wal_size", "en"),
        ("sqlite3 PRAGMA journal_mode WAL", "en"),
        ("django select_related prefetch_related", "en"),
        ("who sang la vie en rose in the film", "en"),
        ("Leonardo da Vinci Mona Lisa", "en"),
        ("Δt solver", "en"),
        ("nginx reverse proxy 配置", "zh"),
        ("cara memasang paket dengan apt", "id"),
        ("hur installerar jag ett paket med apt", "sv"),
        ("COMMENT INSTALLER UN PAQUET AVEC APT ?", "fr"),
        ("Как установить пакет через apt-get install?", "ru"),
    ],
)
def test_language(text, language):
    assert language_of(text) == language


def test_terms_are_stems_without_function_words():
    assert terms("The workers are WAITING on max_connections") == ["worker", "wait", "max", "connect"]
    assert terms("il pacchetto", "it") == terms("dei pacchetti", "it")


def test_a_two_character_word_is_found_inside_unspaced_text():
    assert "설치" in words("패키지를 설치하는 방법")
    assert {"安装", "apt"} <= set(words("用apt安装软件包"))


def test_sentences_end_at_chinese_stops_but_not_at_abbreviations():
    assert sentences("Ask Dr. Lee first. Then wait.") == ["Ask Dr. Lee first.", "Then wait."]
    assert sentences("你好。世界！", "zh") == ["你好。", "世界！"]


@pytest.mark.parametrize(
    "first",
    [
        "Pass it to a concurrent.futures.ThreadPoolExecutor to run.",
        "It calls number.__round__ for you.",
        "Open https://example.org/find?Q=1 first.",
        "(So f(2) gives 3.)",
    ],
)
def test_a_sentence_ends_neither_within_a_name_nor_before_its_bracket(first):
    assert sentences(f"It is so. {first} Then wait.") == ["It is so.", first, "Then wait."]


@given(st.text(st.sampled_from('aB .!?\n。中é😀"()')))
def test_sentences_are_in_order_and_lose_nothing(text):
    spans = sentence_spans(text)
    assert "".join("".join(text[start:end].split()) for start, end in spans) == "".join(text.split())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_text_is_read_in_any_usual_encoding(encoding):
    assert decode("Un café coûte 5 €\r\n".encode(encoding), "prices") == "Un café coûte 5 €\n"


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("id,질문\n1,패키지를 어떻게 설치하나요?\n2,기본값은 무엇인가요?\n", "cp949"),
        ("id,text\n1,Why?\n2,Who?\n", "utf-16-le"),
        ('Why is the café garbled under <meta charset="latin-1">?\n', "utf-8"),
    ],
)
def test_text_is_read_without_a_mark_and_whatever_it_mentions(text, encoding):
    assert decode(text.encode(encoding), "questions") == text


def test_binary_data_is_refused():
    with pytest.raises(InputError, match=r"a\.png is not text"):
        decode(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "a.png")


def test_one_line_drops_what_a_terminal_would_obey():
    assert one_line("a\x1b[31m\r\n b\u202e") == "a[31m b"


def test_terse_english_needs_no_model_of_languages(monkeypatch):
    monkeypatch.setattr("siftwell.text.language._identifier", lambda: pytest.fail("the model was loaded"))
    assert language_of("days of leave") == language_of("10:20 INFO worker 3 served order 12 in 40 seconds") == "en"
