"""A Markdown parser that knows the markup of the common dialects, and keeps its spelling.

It reads CommonMark with the additions of GitHub, GitLab, Pandoc, kramdown, MkDocs, MyST, Docusaurus
and Obsidian. A file does not say which it is written in, so all of their markup is kept.

Each inline token but text has its source in `meta["written"]` or in `markup`. The rules here add
tokens of the type "kept", with a `Kind` in `meta["kind"]`.
"""

import functools
from collections.abc import Callable

import regex
from markdown_it import MarkdownIt, rules_block, rules_inline
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline
from mdit_py_plugins.deflist import deflist_plugin
from mdit_py_plugins.footnote import footnote_plugin

from unmt_tf.translation.documents.html_templates import TEMPLATE_CODE, is_value
from unmt_tf.translation.markup.spans import Kind

# The parser skips what is nested more deeply. A list takes two levels, and each level uses stack.
MAX_NESTING = 100

_IN_PARAGRAPH = r"(?:(?!\n[ \t>]*\n).)"
_ATTRIBUTES = r"\{(?::|[ ]*(?:[#.][\w-]|[\w-]++=)|-\}|=\w)[^{}\n]{0,500}+\}"
# Blocks that are kept whole: formulas, template statements, imports and includes.
_KEPT_BLOCK = regex.compile(
    rf"""(?s)(?:(?x:
    \$\$(?:(?!\$\$).){{1,5000}}+\$\$(?:[ ]*\([\w:-]++\))?
    | \\\[[ ]*\n(?:(?!\\[\[\]]){_IN_PARAGRAPH})*+\\\]
    | \\begin\{{(?<environment>[\w*]++)\}}
      (?:(?!\\(?:begin|end)\{{\g<environment>\}}).)*+\\end\{{\g<environment>\}}
    | import[ ](?:[\w\s{{}},*$]{{1,500}}?[ ]from[ ])?["'][^\n]*+
    | export[ ](?:const|default|function|let)[ ]{_IN_PARAGRAPH}*+
    | -*8<-+[^\n]*+ | \[TOC\] | \[\[_?(?i:toc)_?\]\] | {_ATTRIBUTES}
    )|(?<code>{TEMPLATE_CODE}))[ \t]*+(?=\n|\Z)"""
)
# Lines that open or close a box. Only their title is text.
_MARKER_LINE = regex.compile(
    r"""(?x)(?:
    (?<indents>(?:!!!|\?\?\?\+?)[ ]*[\w-]++(?:[ ][\w-]++)*?|===[+!]?)[ ]+"(?<title>.*)"
    | (?<indents>!!!|\?\?\?\+?)[ ]*[\w-]++(?:[ ]inline(?:[ ]end)?|[ ]+(?<title>.*\S))?
    | :{3,}+[ ]*[\w-]++\[(?<title>.*)\](?:\{.*\})?
    | :{3,}+[ ]*(?:\{[^{}]*+\}|[\w-]++(?:\.[\w.]++)?)?[ ]*+(?:\{.*\}|:++|(?<title>.*\S))?
    | /{3,}+(?:[ ]*[\w-]++(?:[ ]*\|[ ]*(?<title>.*\S))?)?
    | \[![\w-]++\][+-]?(?:[ ]+(?<title>.*\S))?
    | \*\[[^\]]++\]:[ ]*(?<title>.*\S)?
    | :(?:class|name|label|open|align|width|height|scale|sync|icon|color):(?:[ ].*)?
    )[ \t]*+"""
)
_PROSE_DIRECTIVE = regex.compile(
    r"\{(?:admonition|attention|caution|danger|dropdown|error|hint|important|note|seealso|tip"
    r"|warning)\}[ ]*(?<title>.*)"
)
# Markup within a line. A formula between dollars follows Pandoc's rule, which leaves prices alone.
_KEPT_INLINE = regex.compile(
    rf"""(?s)(?<code>{TEMPLATE_CODE})|(?x:
    (?<layout>\A\[[ xX]\][ ]++ | (?<=\p{{Sentence_Terminal}})\[\^[^\s\[\]]{{1,100}}+\])
    | (?<attributes>{_ATTRIBUTES}) | \^\[(?<footnote>(?:[^\[\]]|\[[^\[\]]*+\]){{1,2000}}+)\]
    | \$\$(?:(?!\$\$).){{1,5000}}+\$\$ | \$(?!\s)(?:[^$\\`]|\\.){{1,500}}+(?<!\s)\$(?!\w)
    | \$`[^`]{{1,500}}+`\$ | \\\((?!\w++(?:[ ]\w++)++\\\)|\w{{3,}}\\\))(?:(?!\\[()]).){{1,500}}+\\\)
    | \\\[(?=[^\]]{{0,500}}?(?:[=^]|\\\w))(?:(?!\\[\[\]]).){{1,500}}+\\\]
    | (?<!\w):[a-z0-9_+-]{{1,60}}+:(?!\w) | \{{[\w:-]{{1,60}}+\}}`[^`]{{1,500}}+`
    | \[\^[^\s\[\]]{{1,100}}+\] | \[-?@[^\[\]]{{1,200}}+\](?![(\[]) | !?\[\[[^\[\]|\n]{{1,200}}+\]\]
    | \+\+[\w+-]{{1,60}}?\+\+ | \^\w{{1,20}}+\^ | (?<=\w)~\w{{1,20}}+~(?!~)
    )"""
)
# Pairs of marks around text: highlights, insertions and wiki links.
_PAIR = regex.compile(
    r"""(?x)
    (?<![\w=])==(?=[\w*])(?<text>[^=`\[\]<]{1,500}+)(?<!\s)==(?![\w=])
    | \^\^(?=\w)(?<text>[^\^`\[\]<]{1,500}+)(?<!\s)\^\^
    | \[\[[^\[\]|\n]{1,200}+\|(?<text>[^`\[\]<]{1,500}+)\]\]"""
)
# These are tried after CommonMark's links. The reference may be defined in another file.
_OTHER_LINK = regex.compile(
    rf"""(?x)(?<!\w)\[(?<text>[^\[\]<]{{1,500}}+)\]
    (?:\[[^\[\]\n]{{1,200}}+\] | {_ATTRIBUTES} | \([^()\n]{{0,200}}?\{{[{{%][^()\n]{{1,500}}+\))"""
)

# The parser searches for a link's end from every `[`, which is slow in a long row of unclosed ones.
_MAY_START_LINK = regex.compile(r"!?(?:\[[^\[\]]*+){1,20}+\]").match

InlineRule = Callable[[StateInline, bool], bool]


@functools.cache
def parser() -> MarkdownIt:
    """Returns the parser. It holds no state of a document."""
    options = {"maxNesting": MAX_NESTING, "inline_definitions": True}
    markdown = MarkdownIt("commonmark", options).enable(["table", "strikethrough"])
    markdown.disable("text_join").use(deflist_plugin)
    markdown.use(footnote_plugin, inline=False, move_to_end=False).disable("footnote_ref")
    markdown.validateLink = lambda url: True  # type: ignore[method-assign]  # Nothing is rendered.
    interrupts = ["paragraph", "reference", "blockquote"]
    markdown.block.ruler.before("table", "kept_block", _kept_block, {"alt": interrupts})
    markdown.block.ruler.before("table", "marker_line", _marker_line, {"alt": interrupts})
    markdown.block.ruler.at("fence", _fence, {"alt": [*interrupts, "list"]})
    inline = markdown.inline.ruler
    inline.before("escape", "kept_inline", _kept_inline)
    inline.before("escape", "pair", functools.partial(_pair, _PAIR, "mark"))
    inline.after("link", "other_link", functools.partial(_pair, _OTHER_LINK, "a"))
    for name, rule in [
        ("newline", rules_inline.newline),
        ("escape", rules_inline.escape),
        ("backticks", rules_inline.backtick),
        ("link", rules_inline.link),
        ("image", rules_inline.image),
        ("autolink", rules_inline.autolink),
    ]:
        inline.at(name, _recording_source(rule))
    return markdown


def _line_start(state: StateBlock, line: int) -> int:
    return state.bMarks[line] + state.tShift[line]


def _kept_block(state: StateBlock, line: int, end_line: int, silent: bool) -> bool:
    """The block rule for `_KEPT_BLOCK`."""
    found = _KEPT_BLOCK.match(state.src, _line_start(state, line))
    if not found or state.is_code_block(line) or (found["code"] and is_value(found["code"])):
        return False
    next_line = line + 1 + found[0].count("\n")
    if not silent and next_line <= end_line:
        state.push("kept_block", "hr", 0)
        state.line = next_line
    return next_line <= end_line


def _marker_line(state: StateBlock, line: int, end_line: int, silent: bool) -> bool:
    """The block rule for `_MARKER_LINE`. The content of some boxes is indented."""
    found = _MARKER_LINE.fullmatch(state.src, _line_start(state, line), state.eMarks[line])
    if not found or state.is_code_block(line):
        return False
    if not silent:
        _push_title(state, line, found["title"] or "")
        state.line = line + 1
        if found["indents"]:
            indentation, state.blkIndent = state.blkIndent, state.sCount[line] + 4
            _push_content(state, line + 1, end_line)
            state.blkIndent = indentation
    return True


def _fence(state: StateBlock, line: int, end_line: int, silent: bool) -> bool:
    """CommonMark's rule for fences, which also reads the prose in MyST's fenced boxes."""
    if not rules_block.fence(state, line, end_line, silent):
        return False
    if not silent:
        fence, next_line = state.tokens[-1], state.line
        content_lines = len(fence.content.removesuffix("\n").split("\n")) if fence.content else 0
        fence.meta["is_closed"] = next_line - line == content_lines + 2
        directive = _PROSE_DIRECTIVE.fullmatch(fence.info.strip())
        if directive and fence.meta["is_closed"]:
            _push_title(state, line, directive["title"])
            last_line, state.lineMax = state.lineMax, next_line - 1
            _push_content(state, line + 1, next_line - 1)
            state.lineMax, state.line = last_line, next_line
    return True


def _push_title(state: StateBlock, line: int, title: str) -> None:
    state.push("title_open", "p", 1)
    token = state.push("inline", "", 0)
    token.content, token.map, token.children = title.strip(), [line, line + 1], []
    state.push("title_close", "p", -1)


def _push_content(state: StateBlock, line: int, end_line: int) -> None:
    state.push("box_open", "section", 1)
    state.md.block.tokenize(state, line, end_line)
    state.push("box_close", "section", -1)


def _kept_inline(state: StateInline, silent: bool) -> bool:
    """The inline rule for `_KEPT_INLINE`."""
    found = _KEPT_INLINE.match(state.src, state.pos, state.posMax)
    if not found:
        return False
    if not silent:
        is_statement = found["code"] and not is_value(found["code"])
        is_break = is_statement or found["layout"] or found["attributes"] or "$$\n" in found[0]
        _push_kept(state, Kind.BREAK if is_break else Kind.PROTECTED, found[0])
        state.tokens[-1].meta["is_attributes"] = bool(found["attributes"])
        if found["footnote"]:
            state.tokens[-1].type, state.tokens[-1].content = "inline_footnote", ""
    state.pos = found.end()
    return True


def _pair(pattern: regex.Pattern[str], name: str, state: StateInline, silent: bool) -> bool:
    """The inline rule for a pair of marks around the group "text". `name` is its HTML element."""
    found = pattern.match(state.src, state.pos, state.posMax)
    if not found:
        return False
    if not silent:
        start, end = found.span("text")
        _push_kept(state, Kind.OPEN, state.src[found.start() : start], name)
        limit, state.pos, state.posMax = state.posMax, start, end
        state.md.inline.tokenize(state)
        state.posMax = limit
        _push_kept(state, Kind.CLOSE, state.src[end : found.end()], name)
    state.pos = found.end()
    return True


def _push_kept(state: StateInline, kind: Kind, written: str, name: str = "") -> None:
    token = state.push("kept", name, 1 if kind is Kind.OPEN else -1 if kind is Kind.CLOSE else 0)
    token.content = written
    token.meta.update(kind=kind, written=written)


def _recording_source(rule: InlineRule) -> InlineRule:
    """Returns a rule that also stores the source it read, in its last token's `meta`.

    For a link, `meta` gets its text as "label", and the rest, such as `](/page)`, as "written".
    """

    def recording_rule(state: StateInline, silent: bool) -> bool:
        start, count = state.pos, len(state.tokens)
        is_link_rule = rule in (rules_inline.link, rules_inline.image)
        if is_link_rule and not _MAY_START_LINK(state.src, start, state.posMax):
            return False
        if not rule(state, silent):
            return False
        if silent or len(state.tokens) == count:
            return True
        meta = state.tokens[-1].meta
        if rule is rules_inline.link:
            label_end = state.md.helpers.parseLinkLabel(state, start, True)
            meta["label"], start = state.src[start + 1 : label_end], label_end
        if rule is rules_inline.autolink:  # One token takes the place of its three.
            del state.tokens[-2:], state.tokens_meta[-2:]
            state.tokens[-1].type, state.tokens[-1].nesting = "autolink", 0
            meta = state.tokens[-1].meta
        while rule is rules_inline.newline and start and state.src[start - 1] == " ":
            start -= 1
        meta["written"] = state.src[start : state.pos]
        return True

    return recording_rule
