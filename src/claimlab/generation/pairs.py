"""Labelled claims from unlabelled pages, in groups that share their evidence and differ in one thing."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count as numbers
from random import Random

from claimlab.evidence.page import Page
from claimlab.generation import layouts, prose
from claimlab.generation.real import UNSAID, real_groups
from claimlab.generation.rows import Group, Row
from claimlab.records import NOT_ENOUGH_INFO, REFUTES, SUPPORTS, ClaimlabError, Claims

SHARES = {SUPPORTS: 0.40, REFUTES: 0.27, NOT_ENOUGH_INFO: 0.33}
# A sentence that the evidence simply lacks teaches little. It only keeps NOT ENOUGH INFO from falling below this share.
FEWEST_UNSUPPORTED = 0.27


def _made_up_groups(random: Random) -> Iterator[Group]:
    kinds = prose.KINDS | layouts.KINDS
    for number in numbers(1):
        if group := random.choices(list(kinds), list(kinds.values()))[0](random):
            yield replace(group, evidence=tuple(replace(one, page=f"made-up-{number}") for one in group.evidence))


def _balanced(rows: list[Row], so_far: Counter[str], random: Random) -> list[Row]:
    """A row of each label, less one whose label has more than its share, or with one more whose label has less."""
    rows = list({(row.text, row.preceding): row for row in rows}.values())
    if so_far[NOT_ENOUGH_INFO] > FEWEST_UNSUPPORTED * so_far.total():
        rows = [row for row in rows if row.kind != UNSAID]
    random.shuffle(rows)
    surplus = {label: so_far[label] - share * so_far.total() for label, share in SHARES.items()}
    kept = list({row.label: row for row in rows}.values())
    most = max(kept, key=lambda row: surplus[row.label])
    if len(kept) == 3 and most.label != SUPPORTS and surplus[most.label] > 2:
        kept.remove(most)
    return kept + [row for row in rows if row not in kept and surplus[row.label] < -8][:1]


def generate_pairs(pages: Sequence[Page], count: int, seed: int = 0, made_up: float = 0.5) -> Claims:
    """Up to `count` labelled claims with their evidence. `made_up` is the share that comes from the package's own
    templates, and the rest are edits of the pages' English sentences. There are fewer if the pages run out."""
    if not 0 <= made_up <= 1:
        raise ClaimlabError(f"The share of made-up pairs must be from 0 to 1, and {made_up} is not.")
    random, labels = Random(seed), Counter[str]()
    groups: list[Group] = []
    invented = round(count * made_up)
    for source, wanted in ((real_groups(pages, random), count - invented), (_made_up_groups(random), invented)):
        while wanted > 1 and (group := next(source, None)):
            if len(rows := _balanced(group.rows, labels, random)[:wanted]) > 1:
                groups.append(replace(group, rows=rows))
                labels.update(row.label for row in rows)
                wanted -= len(rows)
    random.shuffle(groups)
    pairs = [(group.evidence, row) for group in groups for row in group.rows]
    return Claims(
        ids=[f"generated-{number}" for number in range(1, len(pairs) + 1)],
        texts=[row.text for _, row in pairs],
        labels=[row.label for _, row in pairs],
        groups=[evidence[0].page for evidence, _ in pairs],
        evidence=[evidence for evidence, _ in pairs],
        preceding=[row.preceding for _, row in pairs],
        spans=[row.spans for _, row in pairs],
        parts=[row.kind for _, row in pairs],
    )
