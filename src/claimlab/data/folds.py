"""Stratified folds that keep repeated texts, and rows of one group, together."""

import re
from collections import Counter
from collections.abc import Iterable

import numpy as np

from claimlab.data.claims import text_key
from claimlab.records import ClaimlabError, Claims, Ints, Task
from claimlab.storage import digest

_ARTICLES = ("the", "a", "an")
_JOINING_WORDS = ("of", "the", "and", "de", "van", "von", "la", "&")


def subject(claim: str) -> str:
    """The first name in a claim, as a run of capitalised words, or else its first word. Blank if it has no word."""
    name: list[str] = []
    for word in re.findall(r"[^\W_]+|&", claim):
        if not name and word.lower() in (*_ARTICLES, "there"):
            continue
        if word[0].isupper() or word[0].isdigit() or (name and word in _JOINING_WORDS):
            name.append(word.casefold())
        elif name:
            break
    while name and name[-1] in _JOINING_WORDS:
        name.pop()
    return " ".join(name or re.findall(r"[^\W_]+", claim.casefold())[:1])


def units(claims: Claims) -> Ints:
    """A number per row, shared by rows that are joined through their text or their group."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    first_row: dict[tuple[str, str], int] = {}
    links = [(row, first_row.setdefault(("text", text_key(text)), row)) for row, text in enumerate(claims.texts)]
    links += [(row, first_row.setdefault(("group", name), row)) for row, name in enumerate(claims.groups or ()) if name]
    graph = coo_array((np.ones(len(links)), tuple(np.array(links).T)), shape=(len(claims), len(claims)))
    return connected_components(graph, directed=False)[1]


def assign_folds(claims: Claims, task: Task, n_folds: int, seed: int) -> Ints:
    from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

    unit, truth = units(claims), task.encode(claims.labels)
    distinct = Counter(label for _, label in set(zip(unit.tolist(), truth.tolist(), strict=True)))
    for index, label in enumerate(task.labels):
        if distinct[index] < n_folds:
            raise ClaimlabError(
                f"The label {label!r} has only {distinct[index]} distinct {'groups' if claims.groups else 'texts'}, "
                f"too few for {n_folds} folds. Add rows, correct the label if it is a typo, or lower data.n_folds."
            )
    if claims.groups is not None:
        return _numbered(StratifiedGroupKFold(n_folds, shuffle=True, random_state=seed).split(truth, truth, unit))
    # Repeats are few and small, so splitting one row of each is as even as the grouped splitter and far quicker.
    first = truth[np.unique(unit, return_index=True)[1]]
    return _numbered(StratifiedKFold(n_folds, shuffle=True, random_state=seed).split(first, first))[unit]


def lasting_folds(claims: Claims, n_folds: int, seed: int) -> Ints:
    """Each row's fold comes from its own text or group, so it stays there when rows are added."""
    unit, groups = units(claims).tolist(), claims.groups or [""] * len(claims)
    names: dict[int, str] = {}
    for number, text, group in zip(unit, claims.texts, groups, strict=True):
        names.setdefault(number, group or text_key(text))
    return np.array([int(digest(names[number], seed), 16) % n_folds for number in unit])


def _numbered(splits: Iterable[tuple[Ints, Ints]]) -> Ints:
    held = [rows for _, rows in splits]
    fold = np.empty(sum(map(len, held)), dtype=np.int64)
    for number, rows in enumerate(held):
        fold[rows] = number
    return fold
