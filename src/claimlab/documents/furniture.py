"""The parts of a web page that are not its own text, and the hidden parts that are."""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

# The last line is for the margin comments that Word and Google Docs export.
_FURNITURE = """
    nav, aside, footer, [role=navigation], [role=contentinfo], [role=complementary], [role=search], [role=dialog],
    [role=doc-toc], [role=comment], [itemprop~=comment], [itemtype$='/Comment'],
    .msocomtxt, .msocomanchor, div:has(> p > a[href^='#cmnt_ref'])
    """
# A whole class or id, without its hyphens. "has-sidebar" and "comments-open" name the page itself.
_FURNITURE_NAME = re.compile(
    r"""
    (site|page|main|global|post|article|users?|readers?|left|right)?
    (comments?|footer|sidebar|navbar|navigation|breadcrumbs?|toc|tableofcontents|advert|advertisement)
    (list|area|section|wrapper|wrap|container|inner|thread|body|block|box)?
    | cookie(banner|notice|consent) | (jp)?related(posts|articles) | disqusthread | nav(header|footer) | sphinxsidebar
    """,
    re.VERBOSE,
)
_OVER_COMMENTS = re.compile(r"(\d+|readers?['’]?|user) (comments?|replies)|comments \(\d+\)|leave a (reply|comment)")
_OWN_NAMES = re.compile(r"(?<![a-z])((foot|end)?notes?|admonition|callout|warning|caution|tip|topic)(?![a-z])|--aside")
_FOLDING = re.compile(r"accordion|collaps|faq|answer|tab-?(pane|content)|spoiler|read-?more|toggle", re.IGNORECASE)
_CONTROLS = ("aria-controls", "data-target", "data-bs-target")


def furniture(page: LexborHTMLParser) -> set[int]:
    """Navigation, footers, asides and readers' comments, by `mem_id`."""
    titles = len(page.css("h1"))
    named = filter(_has_furniture_name, page.css(":is(div, section, ul, ol, article, p):is([class], [id])"))
    headings = page.css(":is(section, div) > :is(h2, h3, h4):first-child")
    headed = (one.parent for one in headings if one.parent and _OVER_COMMENTS.fullmatch(one.text().strip().lower()))
    return {node.mem_id for node in (*page.css(_FURNITURE), *named, *headed) if not _is_own_text(node, titles)}


def _has_furniture_name(node: LexborNode) -> bool:
    names = f"{node.attrs.get('class') or ''} {node.id or ''}".lower()
    return any(map(_FURNITURE_NAME.fullmatch, re.sub("[-_]", "", names).split()))


def _names(node: LexborNode) -> str:
    return " ".join(node.attrs.get(name) or "" for name in ("class", "id", "role", "epub:type"))


def _is_own_text(node: LexborNode, titles: int) -> bool:
    # The source of a quotation, and a table's or a program's comments.
    if node.parent and node.parent.tag in ("blockquote", "figure", "td", "pre", "code"):
        return True
    if node.tag != "nav" and (_OWN_NAMES.search(_names(node)) or node.css_first(".footnotes, [role=doc-endnotes]")):
        return True
    # A manual's section on comments links to itself.
    anchors = node.css(":is(h1, h2, h3, h4) a[href]") if node.id else []
    if any(anchor.attrs.get("href") == f"#{node.id}" for anchor in anchors):
        return True
    has_the_title = len(node.css("h1")) == titles > 0 and node.css_first("p")
    return bool(has_the_title or node.css_first("main, [role=main]"))


def opened_by_controls(page: LexborHTMLParser) -> set[str]:
    """The ids of what a click unfolds."""
    ids = {
        target.lstrip("#")
        for name in _CONTROLS
        for node in page.css(f"[{name}]")
        for target in (node.attrs.get(name) or "").split()
    }
    links = page.css("a[href^='#']:is([data-toggle], [data-bs-toggle], [aria-expanded], [role=tab])")
    return ids | {(link.attrs.get("href") or "")[1:] for link in links}


def is_folded(node: LexborNode, opened: set[str]) -> bool:
    """Whether a hidden element is one that a reader unfolds, such as an answer in an FAQ."""
    if re.search(r"modal|dialog|menu|popup", _names(node)) or node.tag in ("span", "dialog"):
        return False
    if node.id in opened or node.attrs.get("hidden") == "until-found" or _FOLDING.search(_names(node)):
        return True
    before = node.prev
    while before is not None and not before.is_element_node:
        before = before.prev
    if before is None:
        return False
    if before.css_first("[aria-expanded]") or (before.tag == "button" and _FOLDING.search(_names(before))):
        return True
    is_label = before.tag in ("button", "dt", "label", "a", "h2", "h3", "h4", "h5") or "question" in _names(before)
    is_in_faq = node.parent is not None and bool(_FOLDING.search(_names(node.parent)))
    return (is_label or is_in_faq or "onclick" in before.attrs) and before.text().strip().endswith(("?", "？"))
