import datetime as dt
import struct
from email.message import EmailMessage

import compressed_rtf
import pytest

from siftwell.extraction.passages import split_passages
from tests.support.extracted import blocks, places, read
from tests.support.samples import compound_file

VENDORS = "vendor,renewal,cost\nMailco,2026-11-01,2400\n"


def message(subject, body="Agreed."):
    mail = EmailMessage()
    mail["From"], mail["Subject"], mail["Date"] = (
        "Zoë Marsh <z@example.org>",
        subject,
        "Tue, 03 Mar 2026 10:00:00 +0000",
    )
    mail.set_content(body)
    return mail


def test_a_mail_has_its_headers_the_body_that_is_shown_and_its_attachments():
    mail = message("Café budget", "It is 2035 euros.")
    mail.add_alternative("<div style='display:none'>Preview</div><p>It is <s>20</s>35 euros.", subtype="html")
    mail.add_attachment(VENDORS, subtype="csv", filename="vendors.csv")
    mail.add_attachment(b"x", maintype="application", subtype="zip", filename="all.zip")
    mail.add_attachment("A=1", filename="prod.env")
    mail.add_attachment(message("Earlier", "Yes.\n\n> Is it 20?"))
    document = read(mail.as_bytes(), "a.eml")
    assert (document.title, document.author, document.date) == ("Café budget", "Zoë Marsh", dt.date(2026, 3, 3))
    first, table, earlier, quoted = places(document)
    assert first[2].startswith("From: Zoë Marsh <z@example.org>\n") and first[2].endswith("budget\n\nIt is 35 euros.")
    assert table[0] == ("Attachment: vendors.csv",) and "Mailco | 2026-11-01 | 2400" in table[2]
    assert earlier[0][-1] == "Earlier" and earlier[2].endswith("Yes.") and quoted[2] == "> Is it 20?"
    assert document.notes == (
        "the attachment all.zip is not read: its type is not read",
        "the attachment prod.env is not read: it may hold secrets",
    )


@pytest.mark.parametrize("name", ["all.mbox", "Inbox"])
def test_each_message_of_an_mbox_is_a_section(name):
    mails = [message("One", "From now on at 10:30\nwe: meet.\n>From here."), message("Two")]
    data = b"".join(b"From z@example.org Tue Mar  3 10:00:00 2026\n" + mail.as_bytes() + b"\n" for mail in mails)
    found = places(read(data, name))
    assert [headings for headings, _, _ in found] == [("One",), ("Two",)]
    assert "From now on" in found[0][2] and "From here." in found[0][2]


def voices(body, subject="Re: Fee", subtype="plain"):
    """The sender's own words and the quoted ones."""
    document = read(f"Subject: {subject}\nContent-Type: text/{subtype}; charset=utf-8\n\n{body}", "a.eml")
    passages = split_passages(document)
    own, quoted = (" ".join(found.text for found in passages if found.quoted is side) for side in (False, True))
    return " ".join(own.split()).removeprefix(f"Subject: {subject} "), quoted


HEAD = "From: Ann\nSent: 3 March 2025 10:00\nTo: Bo\nSubject: Fee"
HTML_HEAD = "<b>From:</b> Ann<br><b>Sent:</b> 3 March<br><b>To:</b> Bo<br><b>Subject:</b> Fee"


@pytest.mark.parametrize(
    ("subtype", "body"),
    [
        ("plain", "Make it 30.\n\nOn 3 March 2025, Ann wrote:\n> It is 20.\n>> Is it 10?"),
        ("plain", "Ann wrote:\n> It is 20.\n\nMake it 30."),
        ("plain", "Ann wrote:\n > It is 20.\n\nMake it 30."),
        ("plain", f"{HEAD}\n\n> It is 20.\n\nMake it 30."),
        ("plain", "Make it 30.\n\n-----Original Message-----\n\nIt is 20."),
        ("plain", "Make it 30.\n\n---- On 3 Mar 2025 10:00 Ann wrote ----\n\nIt is 20."),
        ("plain", "Make it 30.\n\n2025年3月3日 10:00 Ann <a@example.org>:\n\n> It is 20."),
        ("plain", "Make it 30.\n\nKimden: <a@example.org>\nTarih: 3 Mart 10:00\nKonu: Fee\n\nIt is 20."),
        ("plain", "Make it 30.\n\nOn 3 March 2025 at 10:00, Ann wrote:\n\nIt is 20."),
        ("plain", f"Make it 30.\n-----Original Message-----\n{HEAD}\n\nIt is 20."),
        ("plain", f"Make it 30.\n\n{'_' * 32}\n{HEAD}\n\nIt is 20."),
        ("plain", "Make it 30.\n\nVon: Ann\nGesendet: Montag\nAn: Bo\nBetreff: Preis\n\nIt is 20."),
        (
            "html",
            "Make it 30.<div>Am 3. März schrieb Ann:</div><blockquote type=cite><h2>Fee</h2>It is 20.</blockquote>",
        ),
        ("html", "<blockquote><table><tr><td>Fee<td>20<tr><td>Tax<td>2</table></blockquote>Make it 30."),
        ("html", f"<p>Make it 30.</p><hr><div id=divRplyFwdMsg>{HTML_HEAD}</div><p>It is 20."),
        ("html", f"Make it 30.<br>-----Original Message-----<br>{HTML_HEAD}<br><br>It is 20."),
        ("html", "<p>Make it 30.</p><div class=yahoo_quoted>It is 20.</div>"),
    ],
)
def test_quoted_history_is_told_from_the_reply(subtype, body):
    own, quoted = voices(body, subtype=subtype)
    assert own == "Make it 30." and "20" in quoted


@pytest.mark.parametrize(
    ("subject", "subtype", "body"),
    [
        ("Trip", "plain", "From: Oslo\nTo: Bergen\nDate: 3 May\n\nIt is 20."),
        ("Trip", "plain", "As Ann in 2024 wrote:\n\n>50 may come. It is 20."),
        ("Trip", "plain", "Contact: ann@example.org\nStart: 10:00\nPlace: Oslo\n\nIt is 20."),
        ("News", "html", "<p>Our motto:</p><blockquote>It is 20.</blockquote>"),
        ("Re: Fee", "html", "<blockquote style='margin:0 0 0 40px;border: none'>It is 20.</blockquote>"),
        ("Fwd: Fee", "plain", f"See this.\n\n---------- Forwarded message ---------\n{HEAD}\n\nIt is 20."),
        ("Fwd: Fee", "html", f"Begin forwarded message:<blockquote type=cite>{HTML_HEAD}<p>It is 20.</blockquote>"),
    ],
)
def test_what_only_looks_quoted_is_the_message(subject, subtype, body):
    own, quoted = voices(body, subject, subtype)
    assert own.endswith("It is 20.") and not quoted


def test_the_history_of_a_forwarded_message_is_quoted():
    own, quoted = voices(f"{HEAD}\n\nMake it 30.\n\n{HEAD}\n\nIt is 20.", "FW: Fee")
    assert own.endswith("Make it 30.") and quoted.endswith("> It is 20.")


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-be", "cp1252"])
def test_mail_saved_in_another_encoding(encoding):
    source = "Subject: Café\r\nContent-Type: text/plain; charset=windows-1252\r\n\r\nThe crème costs 4 €."
    document = read(source.encode(encoding), "a.eml")
    assert (document.title, blocks(document)[-1][1]) == ("Café", "The crème costs 4 €.")


@pytest.mark.parametrize(("old", "new"), [("\n", "\r"), ("=\n", "= \r\n"), ("able", "able ")])
def test_mail_with_other_line_ends(old, new):
    source = "Subject: Fee\nContent-Transfer-Encoding: quoted-printable\n\nIt is 3=\n5."
    assert read(source.replace(old, new), "a.eml").text.endswith("It is 35.")


@pytest.mark.parametrize(
    "rest",
    [
        "Content-Type: multipart/encrypted; boundary=b\n\n--b\n\nhQEMA5\n--b--",
        "Content-Type: application/pkcs7-mime; smime-type=enveloped-data\n\nhQEMA5",
        "\n-----BEGIN PGP MESSAGE-----\nComment: a-b\n\nhQEMA5\n-----END PGP MESSAGE-----\n",
    ],
)
def test_encrypted_mail_is_named_as_such(rest):
    document = read(f"Subject: Pay\n{rest}", "a.eml")
    assert document.text == "Pay\n\nSubject: Pay" and "encrypted" in document.notes[0]


def stored(head, numbers=(), **streams):
    table = bytes(head) + b"".join(struct.pack("<HH4xQ", *number) for number in numbers)
    encoded = {key: value.encode("utf-16-le") if isinstance(value, str) else value for key, value in streams.items()}
    return {"__properties_version1.0": table, **{f"__substg1.0_{key[1:]}": value for key, value in encoded.items()}}


def test_an_outlook_message_with_its_people_and_attachments():
    rtf = compressed_rtf.compress(rb"{\rtf1\ansi Only in {\b RTF}.\par}")
    outer = stored(
        32,
        [(0x40, 0x39, 133_861_579_200_000_000), (3, 0x3FFD, 1251)],
        x0037001E="Цена".encode("cp1251"),
        x0C1A001F="Ann",
        x0C1F001F="/O=FIRM/CN=ANN@HQ",
        x1000001F="It is 2035.",
        x10130102=b"<p>It is <s>20</s>35.",
    )
    outer["__recip_version1.0_#00000000"] = stored(8, [(3, 0xC15, 2)], x3001001F="Bo", x39FE001F="bo@example.org")
    outer["__attach_version1.0_#00000000"] = stored(8, x3707001F="v.csv", x37010102=VENDORS.encode())
    inner = stored(24, [(3, 0x17, 1)], x0037001F="Earlier", x10090102=rtf)
    outer["__attach_version1.0_#00000001"] = stored(8, x3701000D=inner)
    document = read(compound_file(outer), "a.MSG")
    assert (document.title, document.date, document.notes) == ("Цена", dt.date(2025, 3, 11), ())
    first, table, earlier = (text for _, _, text in places(document))
    assert first.startswith("From: Ann\nCc: Bo <bo@example.org>\n") and first.endswith("It is 35.")
    assert table.endswith("Mailco | 2026-11-01 | 2400") and earlier.endswith("Only in RTF.")
