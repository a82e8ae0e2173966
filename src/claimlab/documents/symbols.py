"""The characters of symbol fonts, in which "m" is drawn as μ."""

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
UNKNOWN = "\ufffd"


def is_symbol_font(font: str) -> bool:
    return font.lower() in (*_FONTS, "wingdings 3", "webdings")


def symbols(text: str, font: str) -> str:
    """Word stores such a font's codes as they are, or moved up to U+F000."""
    signs = _FONTS.get(font.lower(), {})

    def sign(character: str) -> str:
        code = chr(ord(character) - 0xF000) if "\uf000" <= character <= "\uf0ff" else character
        is_plain = code.isascii() and font.lower() == "symbol"
        is_itself = is_plain or code.isspace() or code > "\xff" or not is_symbol_font(font)
        return signs.get(code, code if is_itself else UNKNOWN)

    return "".join(map(sign, text))
