"""How a Word paragraph, run or table looks, once its styles and those that they are based on are applied."""

from claimlab.documents.office import Element, attributes_of, tag_of

# Each property by name, with its attributes.
Properties = dict[str, dict[str, str]]
_OFF = ("0", "false", "off")


def properties_of(element: Element) -> Properties:
    found = {} if element is None else {tag_of(child): attributes_of(child) for child in element}
    # A list's number and level are inherited singly.
    return found | properties_of(element.find("{*}numPr")) if "numPr" in found else found


def value(properties: Properties, name: str, default: str = "") -> str:
    return properties.get(name, {}).get("val", default)


def is_on(properties: Properties, *names: str) -> bool:
    return any(name in properties and value(properties, name) not in _OFF for name in names)


def shade(properties: Properties) -> str:
    fill = properties.get("shd", {}).get("fill", "auto").lower()
    return "" if fill in ("auto", "ffffff") and value(properties, "shd") != "solid" else fill


class Styles:
    def __init__(self, part: Element) -> None:
        self._styles = {attributes_of(style).get("styleId", ""): style for style in part.iterfind("{*}style")}
        self._inherited: dict[tuple[str, str], Properties] = {}

    def _chain(self, style_id: str) -> list[Element]:
        """The style's ancestors, and then itself."""
        chain: list[Element] = []
        while (style := self._styles.get(style_id)) is not None and style not in chain:
            chain.insert(0, style)
            style_id = value(properties_of(style), "basedOn")
        return chain

    def names(self, style_id: str) -> list[str]:
        """Its own name first. Word keeps the names of its built-in styles in English."""
        return [value(properties_of(style), "name").lower() for style in reversed(self._chain(style_id))]

    def inherited(self, style_id: str, kind: str) -> Properties:
        """`kind` is "pPr" for a paragraph's properties, and "rPr" for a run's."""
        if (style_id, kind) not in self._inherited:
            found = [properties_of(style.find(f"{{*}}{kind}")) for style in self._chain(style_id)]
            self._inherited[style_id, kind] = {name: one for some in found for name, one in some.items()}
        return self._inherited[style_id, kind]

    def of_paragraph(self, paragraph: Element) -> Properties:
        own = properties_of(paragraph.find("{*}pPr"))
        return self.inherited(value(own, "pStyle"), "pPr") | own

    def of_run(self, run: Element, paragraph_style: str) -> Properties:
        own = properties_of(run.find("{*}rPr"))
        return self.inherited(paragraph_style, "rPr") | self.inherited(value(own, "rStyle"), "rPr") | own

    def sets_apart(self, table_style: str, place: str) -> bool:
        """Whether a table's style draws its "firstRow" or "firstCol" in another way than the rest."""
        return any(
            attributes_of(part).get("type") == place and len(part)
            for style in self._chain(table_style)
            for part in style.iterfind("{*}tblStylePr")
        )
