"""Which sentences a verdict rests on."""

from collections.abc import Callable, Generator, Sequence
from dataclasses import replace

from claimlab.records import Evidence
from claimlab.text.premises import premise
from claimlab.text.terms import terms

CITED_SENTENCES = 5
# Some of a claim's sentences, by their places among those found.
Places = tuple[int, ...]
# It offers sentences, is told whether they bear out the verdict, and ends with those that decide.
Search = Generator[Places, bool, Places]


def _covering(claim: str, found: Sequence[Evidence], places: Places) -> Places:
    """A few that have all of the claim's words that any has."""
    has = {at: terms(claim).keys() & terms(premise([found[at]])).keys() for at in places}
    chosen = []
    while has[best := max(has, key=lambda at: len(has[at]))]:
        chosen.append(best)
        has = {at: words - has[best] for at, words in has.items()}
    return tuple(sorted(chosen))


def fewest_deciding(claim: str, found: Sequence[Evidence], places: Places) -> Search:
    """`places` bear out the verdict. So do those returned, and not without any one of them."""
    kept, failed = places, set[Places]([()])

    def try_only(fewer: Places) -> Generator[Places, bool, None]:
        nonlocal kept
        if fewer in failed or not set(fewer) < set(kept):
            return
        if (yield fewer):
            kept = fewer
        else:
            failed.add(fewer)

    # Two good guesses save most of the trials.
    yield from try_only(places[:1])
    yield from try_only(_covering(claim, found, places))
    before: Places = ()
    while before != kept:
        for left_out in reversed(before := kept):
            yield from try_only(tuple(at for at in kept if at != left_out))
    # A sentence that starts with a pronoun was read after the one that says who is meant.
    contexts = {found[at].context for at in kept}
    return (*kept, *(at for at, one in enumerate(found) if one.text in contexts and at not in kept))


def run_searches(searches: dict[int, Search], bear_out: Callable[[dict[int, Places]], list[bool]]) -> dict[int, Places]:
    """Side by side, so that each round's trials are read as one batch."""
    results: dict[int, Places] = {}
    replies: dict[int, bool | None] = dict.fromkeys(searches)
    while replies:
        trials = {}
        for row, reply in replies.items():
            try:
                trials[row] = searches[row].send(reply)  # type: ignore[arg-type]
            except StopIteration as end:
                results[row] = end.value
        replies = dict(zip(trials, bear_out(trials), strict=True))
    return results


def cited(found: Sequence[Evidence], deciding: Places) -> tuple[Evidence, ...]:
    """The deciding sentences first, and marked."""
    rest = (one for at, one in enumerate(found) if at not in deciding)
    return (*(replace(found[at], decisive=True) for at in deciding), *rest)[:CITED_SENTENCES]
