"""Word's characters that are not stored as text: those of symbol fonts, and equations."""

from claimlab.documents.office import Element, attributes_of, tag_of

# A symbol font draws its own signs for ordinary character codes.
_FONTS = {
    "symbol": dict(
        zip(
            'abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ-"$@\\^~'
            "\xa0\xa2\xa3\xa4\xa5\xab\xac\xad\xae\xaf\xb0\xb1\xb2\xb3\xb4\xb5\xb6\xb7\xb8\xb9\xba\xbb\xbc\xbe"
            "\xc6\xc7\xc8\xce\xd2\xd3\xd4\xd5\xd6\xd7\xdb\xde\xe2\xe3\xe4\xe5\xf2",
            "αβχδεφγηιϕκλμνοπθρστυϖωξψζΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ−∀∃≅∴⊥∼€′≤⁄∞↔←↑→↓°±″≥×∝∂•÷≠≡≈…—∅∩∪∈®©™∏√⋅⇔⇒®©™∑∫",
            strict=True,
        )
    ),
    "wingdings": dict(zip("\xfb\xfc\xfd\xfe\xa8oqx\xa7\x9fl\xe0\xe8JL", "✗✓☒☑☐☐☐☒▪•●→→☺☹", strict=True)),
    "wingdings 2": dict(zip("OPQRST\xa3", "✗✓☒☑☒☒☐", strict=True)),
}
UNKNOWN_SIGN = "\ufffd"


def is_symbol_font(font: str) -> bool:
    return font.lower() in (*_FONTS, "wingdings 3", "webdings")


def symbols(text: str, font: str) -> str:
    """Word stores such a font's codes as they are, or moved up to U+F000."""
    signs = _FONTS.get(font.lower(), {})

    def sign(character: str) -> str:
        code = chr(ord(character) - 0xF000) if "\uf000" <= character <= "\uf0ff" else character
        is_itself = code == " " or code > "\xff" or not is_symbol_font(font) or (font == "Symbol" and code.isascii())
        return signs.get(code, code if is_itself else UNKNOWN_SIGN)

    return "".join(map(sign, text))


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
