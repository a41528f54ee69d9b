import base64
import io
import json
import random
import textwrap

import docx
import pytest
from hypothesis import given
from hypothesis import strategies as st

import siftwell
from siftwell.extraction.private_keys import KEY_NOTE, without_keys
from tests.support.pdfs import make_pdf

BEFORE, AFTER = "The staging server is called Heron.", "Its certificate is renewed every March."
BODY = textwrap.wrap(base64.b64encode(random.Random(1).randbytes(400)).decode(), 64)
LINES = ["-----BEGIN RSA PRIVATE KEY-----", *BODY, "-----END RSA PRIVATE KEY-----"]
KEY = "\n".join(LINES)


def holds_key(text):
    return any(line[at : at + 12] in text for line in BODY for at in range(len(line) - 11))


def as_docx(paragraphs):
    word = docx.Document()
    for paragraph in paragraphs:
        word.add_paragraph(paragraph)
    word.save(file := io.BytesIO())
    return file.getvalue()


FILES = {
    "bare.md": f"# Servers\n\n{BEFORE}\n\n{KEY}\n\n{AFTER}",
    "fenced.md": f"{BEFORE}\n\n```\n{KEY}\n```\n\n{AFTER}",
    "first.txt": f"{KEY}\n\n{BEFORE} {AFTER}",
    "note.rst": f"{BEFORE}\n\n{KEY}\n\n{AFTER}",
    "note.tex": f"\\begin{{document}}\n{BEFORE}\n\n{KEY}\n\n{AFTER}\n\\end{{document}}",
    "page.html": f"<h1>Servers</h1><p>{BEFORE}</p><p>{'<br>'.join(LINES)}</p><p>{AFTER}</p>",
    "reply.eml": f"From: ann@example.org\nSubject: Key\n\n{BEFORE} {AFTER}\n\n{textwrap.indent(KEY, '> ')}",
    "sheet.csv": f'what,value\nname,{BEFORE}\nkey,"{KEY}"\ndate,{AFTER}\n',
    "app.json": json.dumps({"name": BEFORE, "key": KEY, "date": AFTER}),
    "app.py": f"# {BEFORE}\nKEY = (\n" + "".join(f'    "{line}\\n"\n' for line in LINES) + f")\n# {AFTER}\n",
    "app.log": "".join(f"2026-05-04 10:00:01 INFO {line}\n" for line in [BEFORE, *LINES, AFTER]),
    "kube.yaml": f"a: {BEFORE}\nclient-key-data: {base64.b64encode(KEY.encode()).decode()}\nb: {AFTER}\n",
    "word.docx": as_docx([BEFORE, *(line.replace("-----", "\u2014\u2013") for line in LINES), AFTER]),
    "print.pdf": make_pdf([BEFORE, "", *LINES[:4]], [*LINES[4:], "", AFTER]),
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("keys")
    for name, content in FILES.items():
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    (folder / "corpus.jsonl").write_text(json.dumps({"id": "record", "text": FILES["bare.md"]}))
    return folder


@pytest.mark.parametrize("name", FILES)
def test_a_file_is_read_without_its_key(folder, name):
    document = siftwell.read(folder / name)
    assert not holds_key(repr(document)) and "LS0tLS1" not in document.text
    assert (BEFORE in document.text, AFTER in document.text, KEY_NOTE in document.notes) == (True, True, True)


def test_no_key_is_indexed_or_quoted(folder):
    report = siftwell.ask("What is the RSA private key of the staging server?", within=[folder])
    assert report.sources and not holds_key(json.dumps(report.to_dict()))
    assert not holds_key(repr(siftwell.search("staging server private key", within=[folder])))


@given(st.sampled_from(["\n", "\r\n", " ", "\\n", "\n> ", '" +\n"', "\n\n"]), st.integers(2, len(LINES)), st.booleans())
def test_a_key_goes_however_its_lines_are_joined_and_wherever_it_is_cut_off(joint, kept, is_encrypted):
    headers = ["Proc-Type: 4,ENCRYPTED", "DEK-Info: AES-128-CBC,3F17F5316E2BAC89"] * is_encrypted
    text = f"{BEFORE} {joint.join([LINES[0], *headers, *LINES[1:kept]])}\n{AFTER}"
    left = without_keys(text)
    assert not holds_key(left)
    assert (left.startswith(BEFORE), left.endswith(AFTER), left.count("\n")) == (True, True, text.count("\n"))


@pytest.mark.parametrize(
    "text",
    [
        "PuTTY-User-Key-File-3: ssh-rsa\nPrivate-Lines: 9\n" + "\n".join(BODY) + "\nPrivate-MAC: 0a1b",
        KEY.replace("RSA PRIVATE KEY", "PGP PRIVATE KEY BLOCK"),
        f"[Interface]\nPrivateKey = {BODY[0][:43]}=",
        json.dumps({"kty": "EC", "d": BODY[0].replace("+", "-").replace("/", "_")}),
    ],
)
def test_other_kinds_of_key(text):
    assert holds_key(text) and not holds_key(without_keys(text))


def test_what_only_speaks_of_keys_stays():
    manual = f"A key begins with {LINES[0]} and ends with {LINES[-1]}.\n\n{LINES[0]}\nMIIE...\n{LINES[-1]}"
    certificate = KEY.replace("RSA PRIVATE KEY", "CERTIFICATE")
    for text in (manual, certificate, f"{manual}\n{certificate}"):
        assert without_keys(text) == text
