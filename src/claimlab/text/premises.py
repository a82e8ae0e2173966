"""A claim's evidence as the one passage that a network reads, in training and in prediction."""

from collections.abc import Sequence

from claimlab.records import Claims, Evidence, Mask
from claimlab.settings import ReadingSettings
from claimlab.text.amounts import restated

SOURCE_BREAK = "|"


def premise(sentences: Sequence[Evidence], parts_sources: bool = False) -> str:
    """Sentences as one passage. Each page's title stands before them, since "He was born..." names nobody."""
    parts, title, said = list[str](), "", {sentence.text for sentence in sentences}
    for at, sentence in enumerate(sentences):
        if parts_sources and at and (sentence.page, sentence.title) != (sentences[at - 1].page, title):
            parts, title = [*parts, SOURCE_BREAK], ""
        text = sentence.text if sentence.context in ("", *said) else f"{sentence.context} {sentence.text}"
        parts.append(f"{sentence.title} : {text}" if sentence.title not in ("", title) else text)
        title = sentence.title
        said.add(sentence.context)
    return " ".join(parts)


def _words(text: str) -> list[str]:
    return text.casefold().rstrip(".").split()


def places_to_read(claim: str, found: Sequence[Evidence], settings: ReadingSettings) -> tuple[int, ...]:
    """The best sentences that fit into one passage. A claim that was copied from a sentence is read with that alone."""
    for at, sentence in enumerate(found if settings.rules else ()):
        if _words(sentence.text) == _words(claim):
            return (at,)
    chosen: list[int] = []
    for at in range(min(settings.sentences, len(found))):
        length = len(premise([found[place] for place in (*chosen, at)]))
        if not (chosen and settings.characters and length > settings.characters):
            chosen.append(at)
    return tuple(chosen)


def pair(claim: str, sentences: Sequence[Evidence], settings: ReadingSettings) -> tuple[str, str]:
    """The passage and the claim. `sentences` come best first."""
    if settings.passage == "source_order":
        pages = list(dict.fromkeys(one.page for one in sentences))
        sentences = sorted(sentences, key=lambda one: (pages.index(one.page), one.line))
    passage = premise(sentences, settings.parts_sources)
    return restated(passage, claim) if settings.rules else passage, claim


def network_inputs(claims: Claims, settings: ReadingSettings | None) -> tuple[list[str | tuple[str, str]], Mask]:
    """Each claim alone or, with `settings`, beside its passage. The mask says which claims have an input."""
    if settings is None:
        return list(claims.texts), claims.covered | True
    return [
        pair(claim, [found[at] for at in places_to_read(claim, found, settings)], settings)
        for claim, found in zip(claims.in_context, claims.found, strict=True)
        if found
    ], claims.covered
