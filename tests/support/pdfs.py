"""Small real PDF files, built object by object."""

import io
import zlib
from dataclasses import dataclass, field

_TO_UNICODE = (
    b"/CIDInit /ProcSet findresource begin 12 dict begin begincmap 1 begincodespacerange <00> <FF> endcodespacerange "
    b"%s endcmap end end"
)
_FONTS = {
    "plain": (b"Helvetica", b"1 beginbfchar <7E> <D800> endbfchar"),
    "bold": (b"Helvetica-Bold", b""),
    "code": (b"Courier", b""),
    "symbol": (b"Symbol", b"1 beginbfrange <20> <FF> <F020> endbfrange"),  # as Word writes it
    "hebrew": (b"Helvetica", b"1 beginbfrange <E0> <FA> <05D0> endbfrange"),
    "kana": (b"Helvetica", b"1 beginbfrange <41> <7E> <3041> endbfrange"),
    "keyless": (b"Helvetica", b"1 beginbfrange <21> <7E> <E021> endbfrange"),
}


@dataclass(frozen=True)
class Face:
    """An embedded TrueType font. Its `letters` are the glyphs' names in Unicode, in the order of their codes."""

    name: str
    letters: tuple[str, ...] | str
    outlines: dict = field(default_factory=dict, hash=False)  # polygons in thousandths; a hole runs the other way
    ascent: int = 760
    descent: int = -240

    def encode(self, text):
        return bytes(33 + list(self.letters).index(letter) if letter != " " else 32 for letter in text)

    def program(self):
        from fontTools.fontBuilder import FontBuilder
        from fontTools.pens.ttGlyphPen import TTGlyphPen

        glyphs = {".notdef": TTGlyphPen(None).glyph(), "g32": TTGlyphPen(None).glyph()}
        for code, letter in enumerate(self.letters, 33):
            pen = TTGlyphPen(None)
            for first, *rest in self.outlines.get(letter, [[(50, 0), (300, 500), (550, 0)]]):
                pen.moveTo(first)
                for point in rest:
                    pen.lineTo(point)
                pen.closePath()
            glyphs[f"g{code}"] = pen.glyph()
        builder = FontBuilder(1000)
        builder.setupGlyphOrder(list(glyphs))
        builder.setupCharacterMap({int(name[1:]): name for name in list(glyphs)[1:]})
        builder.setupGlyf(glyphs)
        builder.setupHorizontalMetrics(dict.fromkeys(glyphs, (600, 0)))
        builder.setupHorizontalHeader(ascent=self.ascent, descent=self.descent)
        builder.setupPost()
        builder.save(file := io.BytesIO())
        return file.getvalue()

    def added(self, add):
        names = [" ", *self.letters]
        pairs = " ".join(f"<{code:02x}> <{name.encode('utf-16-be').hex()}>" for code, name in enumerate(names, 32))
        key = add(b"", _TO_UNICODE % f"{len(names)} beginbfchar {pairs} endbfchar".encode()).decode()
        descriptor = (
            f"/Type /FontDescriptor /FontName /{self.name} /Flags 4 /Ascent {self.ascent} /Descent {self.descent} "
            f"/FontBBox [0 {self.descent} 600 {self.ascent}] /FontFile2 {add(b'', self.program()).decode()}"
        )
        return add(
            f"<< /Type /Font /Subtype /TrueType /BaseFont /{self.name} /FirstChar 32 /LastChar {31 + len(names)} "
            f"/Widths [{'600 ' * len(names)}] /FontDescriptor << {descriptor} >> /ToUnicode {key} >>".encode()
        )


class Sheet:
    """A page of 612 by 792 points, with heights counted from its top. Each method returns the sheet."""

    def __init__(self):
        self.content, self.annotations, self.picture = b"", [], None
        self.faces, self.forms = set(), []

    def draw(self, operators):
        self.content += operators.encode() + b"\n"
        return self

    def text(self, x, y, *runs, size=10, font="plain"):
        """A run is text, or text with its own `size`, `font`, `rise` or operators `before` it in a dict."""
        self.draw(f"q BT {x} {792 - y} Td")
        for run in runs:
            text, style = (run, {}) if isinstance(run, str) else run
            name = style.get("font", font)
            if isinstance(name, Face):
                self.faces.add(name)
                shown, name = name.encode(text).hex(), name.name
            else:
                shown = text.encode("cp1255" if name == "hebrew" else "cp1252").hex()
            setting = (
                f"0 g 0 Tr {style.get('before', '')} /{name} {style.get('size', size)} Tf {style.get('rise', 0)} Ts"
            )
            self.draw(f"{setting} <{shown}> Tj")
        return self.draw("ET Q")

    def lines(self, x, y, lines, step=12, **style):
        for at, line in enumerate(lines):
            self.text(x, y + at * step, line, **style)
        return self

    def rows(self, xs, y, rows, step=14, **style):
        for at, cells in enumerate(rows):
            for x, cell in zip(xs, cells, strict=False):
                self.lines(x, y + at * step, cell.splitlines(), **style)
        return self

    def rule(self, x0, y0, x1, y1):
        return self.draw(f"0.5 w {x0} {792 - y0} m {x1} {792 - y1} l S")

    def annotate(self, x, y, width, entries):
        self.annotations.append(f"<< /Type /Annot /Rect [{x} {788 - y} {x + width} {804 - y}] {entries} >>".encode())
        return self

    def place(self, sheet, window, shift=0):
        """Another sheet as a figure, cropped to `window` and moved to the right."""
        self.forms.append((window, sheet.content))
        return self.draw(f"q 1 0 0 1 {shift} 0 cm /Form{len(self.forms)} Do Q")

    def show(self, image):
        """Fill the page with one of Pillow's images."""
        self.picture = image.convert("L")
        return self.draw("q 612 0 0 792 0 0 cm /Picture Do Q")


def pdf_of(*sheets, info="", catalog="", page=""):
    """A sheet may be None, for a broken page. The keywords are more entries for those dictionaries."""
    objects = [b"", b"", f"<< {info} >>".encode()]

    def add(body, stream=None):
        objects.append(
            body if stream is None else b"<< %s /Length %d >>\nstream\n%s\nendstream" % (body, len(stream), stream)
        )
        return b"%d 0 R" % len(objects)

    fonts = b""
    for name, (base, mapping) in _FONTS.items():
        key = b"/ToUnicode " + add(b"", _TO_UNICODE % mapping) if mapping else b""
        encoding = b"" if name == "symbol" else b"/Encoding /WinAnsiEncoding"
        fonts += b"/%s %s " % (
            name.encode(),
            add(b"<< /Type /Font /Subtype /Type1 /BaseFont /%s %s %s >>" % (base, encoding, key)),
        )
    for face in {face for sheet in sheets if sheet for face in sheet.faces}:
        fonts += b"/%s %s " % (face.name.encode(), face.added(add))
    pages, fields = [], []
    for sheet in sheets:
        if sheet is None:
            pages.append(add(b"null"))
            continue
        annotations = list(map(add, sheet.annotations))
        fields += [ref for ref, body in zip(annotations, sheet.annotations, strict=True) if b"/Widget" in body]
        picture = b""
        if image := sheet.picture:
            facts = b"/Subtype /Image /Width %d /Height %d /ColorSpace /DeviceGray /BitsPerComponent 8" % image.size
            picture = b"/Picture %s " % add(facts + b" /Filter /FlateDecode", zlib.compress(image.tobytes()))
        for number, (window, content) in enumerate(sheet.forms, 1):
            facts = b"/Subtype /Form /BBox [%s] /Resources << /Font << %s >> >>" % (window.encode(), fonts)
            picture += b"/Form%d %s " % (number, add(facts, content))
        entries = (fonts, picture, add(b"", sheet.content), b" ".join(annotations), page.encode())
        pages.append(
            add(
                b"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Resources << /Font << %s >> "
                b"/XObject << %s >> >> "
                b"/Contents %s /Annots [%s] %s >>" % entries
            )
        )
    form = b"/AcroForm << /Fields [%s] >>" % b" ".join(fields) if fields else b""
    objects[0] = b"<< /Type /Catalog /Pages 2 0 R %s %s >>" % (form, catalog.encode())
    objects[1] = b"<< /Type /Pages /Count %d /Kids [%s] >>" % (len(pages), b" ".join(pages))
    data, table = bytearray(b"%PDF-1.4\n"), bytearray(b"0000000000 65535 f \n")
    for number, body in enumerate(objects, 1):
        table += b"%010d 00000 n \n" % len(data)
        data += b"%d 0 obj\n%s\nendobj\n" % (number, body)
    size = len(objects) + 1
    ending = b"xref\n0 %d\n%strailer\n<< /Size %d /Root 1 0 R /Info 3 0 R >>\nstartxref\n%d\n%%%%EOF"
    return bytes(data) + ending % (size, table, size, len(data))


def make_pdf(*pages):
    """A page is a list of lines, or None for a broken one. A line is text, (text, size), or "" for a gap.

    A tilde reads back as a lone surrogate.
    """
    sheets = [None if lines is None else Sheet() for lines in pages]
    for sheet, lines in zip(sheets, pages, strict=True):
        y = 32
        for line in lines or ():
            text, size = line if isinstance(line, tuple) else (line, 10)
            y += round(1.2 * size)
            sheet.text(72, y, text, size=size)
    return pdf_of(*sheets)
