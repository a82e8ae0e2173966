"""Gold evidence, for measuring retrieval. Nothing that trains or predicts reads it."""

import unicodedata
from pathlib import Path
from typing import Any

from claimlab.data.claims import USUAL_NAMES
from claimlab.data.tables import Column, read_rows
from claimlab.records import ClaimlabError


def _address(sentence: list[Any]) -> list[Any]:
    return sentence[2:] if len(sentence) == 4 else sentence[:2]


def _sets(evidence: Any) -> list[list[tuple[str, Any]]]:
    if isinstance(evidence, dict):  # SciFact
        return [[(page, line) for line in one["sentences"]] for page, sets in evidence.items() for one in sets]
    if not isinstance(evidence, list) or not all(isinstance(entry, list) for entry in evidence):
        return []
    # FEVER lists sets of [annotation, evidence id, page, line]; a plain list of [page, line] has one sentence a set.
    sets = (entry if entry and isinstance(entry[0], list) else [entry] for entry in evidence)
    return [[(page, line) for page, line in map(_address, one) if page is not None] for one in sets]


def read_gold(path: Path, encoding: str | None = None) -> dict[str, list[set[tuple[str, int]]]]:
    """By claim id, the sets of (page, line) that each settle the claim. Empty if the file has no addresses."""
    gold = {}
    for row in read_rows(path, {"id": Column(USUAL_NAMES["id"]), "evidence": Column(("evidence",))}, encoding):
        if row.fault:
            raise ClaimlabError(f"{path}, line {row.line}: {row.fault}")
        try:
            sets = [one for one in _sets(row.cells.get("evidence")) if one]
            if sets:
                addresses = [{(unicodedata.normalize("NFC", page), int(line)) for page, line in one} for one in sets]
                gold[str(row.cells["id"])] = addresses
        except (LookupError, TypeError, ValueError):
            raise ClaimlabError(f"{path}, line {row.line}: gold evidence needs an id and [page, line] lists.") from None
    return gold
