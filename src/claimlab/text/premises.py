"""Sentences of evidence as the one passage that a network reads."""

from collections.abc import Sequence

from claimlab.records import Evidence


def premise(sentences: Sequence[Evidence]) -> str:
    """Sentences as one passage. Each page's title stands before them, since "He was born..." names nobody."""
    parts, title, said = [], "", {sentence.text for sentence in sentences}
    for sentence in sentences:
        text = sentence.text if sentence.context in ("", *said) else f"{sentence.context} {sentence.text}"
        parts.append(f"{sentence.title} : {text}" if sentence.title not in ("", title) else text)
        title = sentence.title
        said.add(sentence.context)
    return " ".join(parts)
