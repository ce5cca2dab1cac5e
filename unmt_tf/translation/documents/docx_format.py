"""Word documents: the body with its tables and text boxes, headers, footers and notes.

A DOCX file is a zip archive of XML parts. Only paragraphs with text to translate are written
again. All the rest of those parts, and every other part, is copied.
"""

import contextlib
import io
import shutil
import zipfile
import zlib
from collections.abc import Iterator, Mapping, Sequence

from unmt_tf.translation.documents.base import LanguagePair, MalformedError, Template, combined
from unmt_tf.translation.documents.docx_paragraphs import story_template
from unmt_tf.translation.documents.xml_tree import Element, declared_encoding, parse_xml
from unmt_tf.translation.languages import language_tag
from unmt_tf.translation.user_warnings import warn

# Limits on what the archive unpacks to. Pictures are only copied, whereas XML is held in memory.
MAX_UNPACKED_BYTES = 200_000_000
MAX_XML_BYTES = 20_000_000
_MAX_PARTS = 10_000
_CONTENT_TYPES = "[Content_Types].xml"
# How the content types of the parts end.
_BODY = (
    "wordprocessingml.document.main+xml",
    "wordprocessingml.template.main+xml",
    "ms-word.document.macroEnabled.main+xml",
)
_STORIES = (
    *_BODY,
    *(f"wordprocessingml.{name}+xml" for name in ("header", "footer", "footnotes", "endnotes")),
)
_COMMENTS = "wordprocessingml.comments+xml"
_NOT_TRANSLATED = {"drawingml.chart+xml": "charts", "drawingml.diagramData+xml": "SmartArt"}
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"  # the start of a .doc file, and of an encrypted .docx


def parse(content: bytes, languages: LanguagePair) -> Template[bytes]:
    """Returns the template of a DOCX file, or raises a `MalformedError`."""
    with _opened(content) as archive:
        _check_sizes(archive)
        types = _content_types(archive)
        if not any(content_type.endswith(_BODY) for content_type in types.values()):
            raise MalformedError(None, "is not a Word document: save it as .docx")
        names = [name for name, content_type in types.items() if content_type.endswith(_STORIES)]
        names.sort(key=lambda name: not types[name].endswith(_BODY))
        comments = [name for name in types if types[name].endswith(_COMMENTS)]
        _check_xml_size(archive, names + comments)
        if damaged := archive.testzip():
            raise MalformedError(None, f"is damaged in its part {damaged}: get another copy")
        language = language_tag(languages.target)
        parts = {name: _part_template(archive, name, language) for name in names}
        if any(any(_read_xml(archive, name)[0].outermost("t")) for name in comments):
            warn("The comments are not translated")
    for ending, objects in _NOT_TRANSLATED.items():
        if any(content_type.endswith(ending) for content_type in types.values()):
            warn(f"The text in {objects} is not translated")

    passages, write = combined(parts)
    return Template(passages, lambda translations: _with_parts(content, write(translations)))


@contextlib.contextmanager
def _opened(content: bytes) -> Iterator[zipfile.ZipFile]:
    """Yields the archive, and turns the errors of reading it into a `MalformedError`."""
    if content.startswith(_COMPOUND_FILE):
        problem = "has a password, or is an old .doc file: save it as .docx without a password"
        raise MalformedError(None, problem)
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            yield archive
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, RuntimeError) as error:
        raise MalformedError(None, f"is damaged, or is not a Word document: {error}") from error


def _check_sizes(archive: zipfile.ZipFile) -> None:
    """Refuses an archive from its directory alone. No part is later read past its stated size."""
    parts = archive.infolist()
    if sum(part.file_size for part in parts) > MAX_UNPACKED_BYTES or len(parts) > _MAX_PARTS:
        limit = f"{MAX_UNPACKED_BYTES // 10**6} MB or {_MAX_PARTS:,} parts"
        raise MalformedError(
            None, f"unpacks to more than {limit}: split it, or shrink its pictures"
        )
    # Word knows only these methods, and Python cannot bound the memory that the others take.
    methods = {part.compress_type for part in parts} - {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}
    if methods or len(set(archive.namelist())) < len(parts):
        raise MalformedError(None, "is not packed as Word packs a document: save it again")


def _check_xml_size(archive: zipfile.ZipFile, names: Sequence[str]) -> None:
    if sum(archive.getinfo(name).file_size for name in names) > MAX_XML_BYTES:
        limit = f"{MAX_XML_BYTES // 10**6} MB of text and formatting"
        raise MalformedError(None, f"unpacks to more than {limit}: split it")


def _content_types(archive: zipfile.ZipFile) -> dict[str, str]:
    """Returns the content type of each part, by its name."""
    if _CONTENT_TYPES not in archive.namelist():
        return {}
    _check_xml_size(archive, [_CONTENT_TYPES])
    root, _ = _read_xml(archive, _CONTENT_TYPES)
    listed = {}  # The key is a part's path, which starts with a slash, or an extension.
    for entry in root.children:
        key = entry.attributes.get("PartName") or entry.attributes.get("Extension", "")
        listed[key.lower()] = entry.attributes.get("ContentType", "")
    return {
        name: listed.get(f"/{name.lower()}") or listed.get(name.lower().rpartition(".")[2], "")
        for name in archive.namelist()
        if name != _CONTENT_TYPES
    }


def _read_xml(archive: zipfile.ZipFile, name: str) -> tuple[Element, str]:
    """Returns a part's root element and its encoding."""
    with archive.open(name) as part:
        content = part.read(archive.getinfo(name).file_size)
    encoding = declared_encoding(content) or "utf-8"
    try:
        return parse_xml(content.decode(encoding)), encoding
    except (UnicodeError, LookupError) as error:
        raise MalformedError(None, f"has a part {name} that is not in {encoding}") from error
    except MalformedError as error:
        problem = f"has a part {name} whose line {error.line} {error.problem}"
        raise MalformedError(None, problem) from error


def _part_template(archive: zipfile.ZipFile, name: str, language: str | None) -> Template[bytes]:
    root, encoding = _read_xml(archive, name)
    if any(root.outermost("altChunk")):
        warn("The text of embedded documents is not translated")
    if any(root.outermost("dataBinding")):
        warn("Some text is tied to the document's properties, such as its title: change it there")
    pictures = root.outermost("docPr")
    if any(picture.attributes.get(key) for picture in pictures for key in ("descr", "title")):
        warn("The descriptions of pictures are not translated")
    passages, write = story_template(root, language)
    before, after = root.source[: root.start], root.source[root.end :]
    return Template(
        passages, lambda done: (before + write(done) + after).encode(encoding, "xmlcharrefreplace")
    )


def _with_parts(content: bytes, new_parts: Mapping[str, bytes]) -> bytes:
    """Returns a copy of the archive in which the named parts are replaced."""
    output = io.BytesIO()
    with _opened(content) as old, zipfile.ZipFile(output, "w") as new:
        for part in old.infolist():
            copy = zipfile.ZipInfo(part.filename, part.date_time)
            copy.compress_type, copy.external_attr = part.compress_type, part.external_attr
            with old.open(part) as reader, new.open(copy, "w") as writer:
                if part.filename in new_parts:
                    writer.write(new_parts[part.filename])
                else:
                    shutil.copyfileobj(reader, writer)
    return output.getvalue()
