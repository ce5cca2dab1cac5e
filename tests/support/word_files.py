"""Builds small DOCX files, and reads them back with a parser that the toolkit does not use."""

import io
import zipfile

from lxml import etree

NAMESPACE = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
W = f"{{{NAMESPACE}}}"
_TYPE = "application/vnd.openxmlformats-officedocument.wordprocessingml.{}+xml"
_SHORT_ROOTS = {"header": "hdr", "footer": "ftr"}


def run(text, *properties):
    """Returns a run with the properties of those names, such as "b" for bold."""
    formatting = "".join(f"<w:{name}/>" for name in properties)
    return f'<w:r><w:rPr>{formatting}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def field(instruction, result):
    """Returns the runs of a field, given the runs of its result."""
    marks = ("begin", "separate", "end")
    begin, separate, end = (f'<w:r><w:fldChar w:fldCharType="{mark}"/></w:r>' for mark in marks)
    return f"{begin}<w:r><w:instrText>{instruction}</w:instrText></w:r>{separate}{result}{end}"


def paragraph(*parts):
    """Returns a paragraph. A part that is not XML becomes a plain run."""
    content = "".join(part if part.startswith("<") else run(part) for part in parts)
    return f'<w:p><w:pPr><w:jc w:val="center"/></w:pPr>{content}</w:p>'


def archive(parts, method=zipfile.ZIP_DEFLATED):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", method) as file:
        for name, part in parts.items():
            file.writestr(name, part)
    return content.getvalue()


def parts_of(content):
    with zipfile.ZipFile(io.BytesIO(content)) as file:
        return {name: file.read(name) for name in file.namelist()}


def docx(body, **stories):
    """Returns a file with that body, a picture, and other parts such as a `header`."""
    stories["document"] = f"<w:body>{body}<w:sectPr/></w:body>"
    types = "".join(
        f'<Override PartName="/word/{name}.xml" '
        f'ContentType="{_TYPE.format(name.replace("document", "document.main"))}"/>'
        for name in stories
    )
    parts = {"[Content_Types].xml": f"<Types>{types}</Types>", "word/media/a.png": b"\x89PNG Haus"}
    for name, xml in stories.items():
        root = f"w:{_SHORT_ROOTS.get(name, name)}"
        parts[f"word/{name}.xml"] = f'<{root} xmlns:w="{NAMESPACE}">{xml}</{root}>'
    return archive(parts)


def tree(content, part="document"):
    return etree.fromstring(parts_of(content)[f"word/{part}.xml"])


def outline(element):
    """Returns the text with its markup in short, such as "The <b>king</b><tab/>"."""
    name = etree.QName(element).localname
    inner = (element.text or "") + "".join(map(outline, element))
    if name == "r":
        for shown in element.iterfind(f"{W}rPr/*"):
            tag = etree.QName(shown).localname
            inner = inner if tag == "lang" else f"<{tag}>{inner}</{tag}>"
    if name in ("pPr", "rPr", "sectPr"):
        return ""
    if name in ("document", "body", "r", "t"):
        return inner
    return f"<{name}>{inner}</{name}>" if inner else f"<{name}/>"
