"""Small real PDF files, built object by object."""

_TO_LONE_SURROGATE = (
    b"/CIDInit /ProcSet findresource begin 12 dict begin begincmap 1 begincodespacerange <00> <FF> endcodespacerange "
    b"1 beginbfchar <7E> <D800> endbfchar endcmap end end"
)


def _stream(content):
    return b"<< /Length %d >>\nstream\n%s\nendstream" % (len(content), content)


def make_pdf(*pages):
    """A page is a list of lines, or None for a broken one. A line is text, (text, size), or "" for a gap.

    A tilde reads back as a lone surrogate.
    """
    objects = [
        b"<< /Type /Catalog /Pages 2 0 R >>",
        b"<< /Type /Pages /Count %d /Kids [%s] >>"
        % (len(pages), b" ".join(b"%d 0 R" % (5 + 2 * n) for n in range(len(pages)))),
        b"<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding /ToUnicode 4 0 R >>",
        _stream(_TO_LONE_SURROGATE),
    ]
    for lines in pages:
        content, height = b"", 760
        for line in lines or ():
            text, size = line if isinstance(line, tuple) else (line, 10)
            height -= round(1.2 * size)
            content += b"BT /F %d Tf 72 %d Td <%s> Tj ET\n" % (size, height, text.encode("cp1252").hex().encode())
        page = (
            b"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Resources << /Font << /F 3 0 R >> >> "
            b"/Contents %d 0 R >>" % (len(objects) + 2)
        )
        objects += [b"null" if lines is None else page, _stream(content)]
    data, table = b"%PDF-1.4\n", b"0000000000 65535 f \n"
    for number, body in enumerate(objects, 1):
        table += b"%010d 00000 n \n" % len(data)
        data += b"%d 0 obj\n%s\nendobj\n" % (number, body)
    size = len(objects) + 1
    return data + b"xref\n0 %d\n%strailer\n<< /Size %d /Root 1 0 R >>\nstartxref\n%d\n%%%%EOF" % (
        size,
        table,
        size,
        len(data),
    )
