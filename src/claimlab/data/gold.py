"""Gold evidence, for measuring retrieval. Nothing that trains or predicts reads it."""

import unicodedata
from pathlib import Path
from typing import Any

from claimlab.data.claims import USUAL_NAMES, claim_columns
from claimlab.data.columns import Column, Wanted
from claimlab.data.tables import as_text, read_rows
from claimlab.records import ClaimlabError
from claimlab.settings import DataSettings, FileLayout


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


def read_gold(path: Path, data: DataSettings | None = None) -> dict[str, list[set[tuple[str, int]]]]:
    """By claim id, the sets of (page, line) that each settle the claim. Empty if the file has no addresses.

    With `data`, the file is one of claims, and is read as those were.
    """
    gold: dict[str, list[set[tuple[str, int]]]] = {}
    columns = claim_columns(data, labelled=True) if data else {}
    wanted = Wanted({"id": Column(USUAL_NAMES["id"]), **columns, "evidence": Column(("evidence",))})
    for number, row in enumerate(read_rows(path, wanted, data or FileLayout()), 1):
        if row.fault:
            raise ClaimlabError(f"{path}, line {row.line}: {row.fault}")
        try:
            for one in filter(None, _sets(row.cells.get("evidence"))):
                addresses = {(unicodedata.normalize("NFC", page), int(line)) for page, line in one}
                claim_id = row.cells.get("id", number) if data else row.cells["id"]
                gold.setdefault(as_text(claim_id).strip(), []).append(addresses)
        except (LookupError, TypeError, ValueError):
            raise ClaimlabError(f"{path}, line {row.line}: gold evidence needs an id and [page, line] lists.") from None
    return gold
