"""The part that each HTML tag plays in a sentence, in a web page or in any other text."""

from data_prep.text.pieces import Kind, Piece

_INLINE = frozenset(
    "a abbr acronym b bdi bdo big cite data del dfn em font i ins label mark nobr q s small span "
    "strike strong time u".split()
)
_LIKE_A_WORD = frozenset(["img", "input", "wbr"])
_BLOCKS = frozenset(
    "address article aside blockquote body br button caption center dd details div dl dt "
    "figcaption figure footer form h1 h2 h3 h4 h5 h6 head header hr html legend li link main meta "
    "nav ol option p pre script section select style summary table tbody td textarea tfoot th "
    "thead title tr ul".split()
)
# What these hold is no prose.
INLINE_CODE = frozenset(["code", "kbd", "math", "samp", "sub", "sup", "svg", "tt", "var"])
BLOCK_CODE = frozenset(["pre", "script", "style", "textarea"])
VOID = frozenset("area base br col embed hr img input link meta param source track wbr".split())


def is_inline(name: str) -> bool:
    return name in _INLINE or name in INLINE_CODE or name in _LIKE_A_WORD


def tag_piece(tag: str, name: str, is_markup: bool) -> Piece:
    """Outside a document, an unknown tag with no partner is a placeholder, as in `cat <file>`."""
    if name in _BLOCKS or (is_markup and not is_inline(name)):
        kind = Kind.BREAK
    elif name in _LIKE_A_WORD or tag.endswith("/>"):
        kind = Kind.SPAN
    else:
        kind = Kind.CLOSE if tag.startswith("</") else Kind.OPEN
    return Piece(kind, tag, name, is_markup, Kind.BREAK if is_inline(name) else Kind.SPAN)
