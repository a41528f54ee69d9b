"""Small packages, built by hand."""

import io
import struct
import zipfile

_ODF_NAMESPACES = " ".join(
    f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for name in ("office", "style", "text", "table")
)


def zipped(parts):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as package:
        for name, content in parts.items():
            package.writestr(name, content)
    return file.getvalue()


def odf(kind, body, styles=None):
    defined = "".join(
        f'<style:style style:name="{name}" style:family="text"><style:text-properties {properties}/></style:style>'
        for name, properties in (styles or {}).items()
    )
    content = (
        f"<office:document-content {_ODF_NAMESPACES}><office:automatic-styles>{defined}</office:automatic-styles>"
        f"<office:body>{body}</office:body></office:document-content>"
    )
    return zipped({"mimetype": f"application/vnd.oasis.opendocument.{kind}", "content.xml": content})


def epub(*chapters, extra=None):
    items = "".join(f'<item id="c{n}" href="c%20{n}.xhtml" media-type="application/xhtml+xml"/>' for n in range(9))
    spine = "".join(f'<itemref idref="c{n}"/>' for n in range(len(chapters)))
    book = f"""<package xmlns="http://www.idpf.org/2007/opf" xmlns:dc="http://purl.org/dc/elements/1.1/"><metadata>
    <dc:title>Kilns</dc:title><dc:creator>Ada Marsh</dc:creator></metadata>
    <manifest>{items}</manifest><spine>{spine}</spine></package>"""
    return zipped(
        {
            "mimetype": "application/epub+zip",
            "META-INF/container.xml": '<container><rootfile full-path="b/book.opf"/></container>',
            "b/book.opf": book,
            **{f"b/c {n}.xhtml": f"<html><head><title/></head><body>{c}</body></html>" for n, c in enumerate(chapters)},
            **(extra or {}),
        }
    )


def compound_file(tree):
    """Of nested dicts, whose values are streams of under 4,096 bytes. There is room for 32 KB in all."""
    free, end = 0xFFFFFFFF, 0xFFFFFFFE
    entries, small, small_chain = [], b"", []

    def add(name, value):
        nonlocal small
        entries.append(entry := {"name": name, "kind": 2, "next": free, "child": free, "start": end, "size": 0})
        number = len(entries) - 1
        if isinstance(value, dict):
            entry["kind"] = 1 if number else 5
            for child in [add(*item) for item in value.items()]:
                entries[child]["next"], entry["child"] = entry["child"], child
        elif value:
            entry["start"], entry["size"], count = len(small_chain), len(value), -(-len(value) // 64)
            small_chain.extend([*range(len(small_chain) + 1, len(small_chain) + count), end])
            small += value.ljust(64 * count, b"\0")
        return number

    def stored(data, filler=b"\0"):
        start, count = len(chain), max(1, -(-len(data) // 512))
        chain.extend([*range(start + 1, start + count), end])
        sectors.append(data.ljust(512 * count, filler))
        return start

    add("Root Entry", tree)
    chain, sectors = [0xFFFFFFFD], []
    entries[0] |= {"start": stored(small), "size": len(small)}
    table = stored(struct.pack(f"<{len(small_chain)}I", *small_chain), b"\xff")
    directory = stored(
        b"".join(
            struct.pack(
                "<64sHBB3I36xIQ",
                *(entry["name"].encode("utf-16-le"), 2 * len(entry["name"]) + 2, entry["kind"], 1, free),
                *(entry[key] for key in ("next", "child", "start", "size")),
            )
            for entry in entries
        )
    )
    places = (0, 1, directory, 0, 4096, table, directory - table, end, 0, 0)
    head = struct.pack("<8s16x5H6x10I", bytes.fromhex("d0cf11e0a1b11ae1"), 62, 3, 0xFFFE, 9, 6, *places)
    return b"".join([head.ljust(512, b"\xff"), struct.pack(f"<{len(chain)}I", *chain).ljust(512, b"\xff"), *sectors])
