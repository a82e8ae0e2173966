"""Word's equations as text."""

from claimlab.documents.office import Element, attributes_of, tag_of


def equation(element: Element) -> str:
    """On one line, as "E=mc^2" or "(a+b)/2"."""
    tag = tag_of(element)
    if tag == "t":
        return element.text or ""
    if tag == "del" or tag.endswith("Pr"):
        return ""
    parts = [(tag_of(child), equation(child)) for child in element]
    named = dict(parts)

    def part(name: str, before: str = "") -> str:
        text = named.get(name, "")
        return text and before + (text if text.isalnum() else f"({text})")

    def setting(name: str, default: str) -> str:
        return attributes_of(element.find(f"{{*}}{tag}Pr/{{*}}{name}")).get("val", default)

    if tag == "f":
        return f" {part('num')}/{part('den')}"
    if tag in ("sSup", "sSub", "sSubSup", "limLow"):
        return named.get("e", "") + part("sub", "_") + part("lim", "_") + part("sup", "^")
    if tag == "rad":
        return f"{part('e')}^(1/{part('deg')})" if named.get("deg") else f"√{part('e')}"
    if tag == "d":
        return setting("begChr", "(") + ", ".join(text for name, text in parts if name == "e") + setting("endChr", ")")
    if tag == "nary":
        return f"{setting('chr', '∫')}{part('sub', '_')}{part('sup', '^')} {named.get('e', '')}"
    between = {"func": " ", "mr": ", ", "m": "; ", "eqArr": "; ", "oMathPara": "; "}.get(tag, "")
    return between.join(text for _, text in parts if text)
