"""Tells from a file's name which format it has, and whether that format can be translated."""

from collections.abc import Collection
from pathlib import Path

from data_prep.common.errors import UserError
from data_prep.common.lines import format_suffix

SUFFIXES = {
    ".txt": "text",
    ".html": "html",
    ".htm": "html",
    ".xhtml": "html",
    ".shtml": "html",
    ".md": "markdown",
    ".mdown": "markdown",
    ".mkd": "markdown",
    ".mkdn": "markdown",
    ".markdown": "markdown",
    ".srt": "srt",
    ".vtt": "vtt",
    ".po": "po",
    ".pot": "po",
    ".xlf": "xliff",
    ".xliff": "xliff",
    ".docx": "docx",
    ".dotx": "docx",
}
# Formats that may hold text, but whose structure would be destroyed if it were taken for prose.
_UNSUPPORTED = frozenset(
    """
    .doc .docm .dot .epub .fodt .idml .key .mobi .numbers .odg .odp .ods .odt .ott .pages .pdf .ppt
    .pptx .rtf .wpd .xls .xlsm .xlsx
    .adoc .asciidoc .bib .dita .docbook .eml .ics .ipynb .latex .mdx .mht .org .pod .qmd .rmd .rst
    .svg .tex .texi .textile .typ .vcf .wiki
    .atom .cfg .conf .csv .desktop .geojson .ini .json .json5 .jsonc .jsonl .ndjson .parquet .plist
    .rdf .rss .sgm .sgml .toml .webmanifest .xaml .xml .xsd .xsl .xslt .yaml .yml
    .arb .ftl .gmo .mo .mqxliff .properties .qm .resw .resx .sdlxliff .strings .stringsdict .tbx
    .tmx .ts .ui .xcstrings
    .ass .dfxp .lrc .sbv .scc .smi .ssa .sub .ttml
    .asp .aspx .astro .ejs .erb .hbs .j2 .jinja .jinja2 .jsp .jsx .liquid .njk .php .phtml .svelte
    .tsx .twig .vue
    .7z .rar .tar .tgz .zip .zst
    """.split()
)
# Code, styles, fonts, pictures, sound and video.
_WITHOUT_PROSE = frozenset(
    """
    .bat .c .cjs .cpp .css .exe .go .h .java .js .less .map .mjs .py .rb .rs .sass .scss .sh .sql
    .wasm .eot .otf .ttf .woff .woff2 .avif .bmp .gif .heic .ico .jpeg .jpg .png .psd .tif .tiff
    .webp .avi .flac .m4a .mkv .mov .mp3 .mp4 .ogg .ogv .opus .wav .webm
    """.split()
)
# Web standards give these names to files that only programs read.
_FOR_PROGRAMS = frozenset(["robots.txt", "ads.txt", "app-ads.txt", "security.txt"])


def named_format(path: Path, languages: Collection[str] = ()) -> str | None:
    """Returns the supported format that a file's suffix names, if any. A final .gz is ignored.

    A suffix that is the label of one of `languages`, as in news.de, names plain text.
    """
    suffix = format_suffix(path)
    is_label = suffix[1:] in map(str.lower, languages)
    return SUFFIXES.get(suffix, "text" if is_label else None)


def format_of(path: Path | None, languages: Collection[str] = ()) -> str:
    """Returns the format in which to read a file, or standard input if `path` is None.

    An unknown suffix means plain text. A format that is known but not supported is refused.
    """
    if path is None:
        return "text"
    format, suffix = named_format(path, languages), format_suffix(path)
    if format is None and suffix in _UNSUPPORTED | _WITHOUT_PROSE:
        raise UserError(
            f"{path} is a {suffix} file, which cannot be translated: convert it to one of "
            f"{', '.join(SUFFIXES)}, or give --format if it already has such a format"
        )
    return format or "text"


def holds_no_prose(path: Path) -> bool:
    """Returns whether the name shows that the file has nothing to translate, as in logo.png."""
    return format_suffix(path) in _WITHOUT_PROSE or path.name.lower() in _FOR_PROGRAMS


def translated_suffix(suffix: str) -> str:
    """Returns the suffix for a file's translation. A translated PO template is a catalogue."""
    return ".po" if suffix.lower() == ".pot" else suffix
