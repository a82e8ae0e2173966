"""Which claims a model has learnt from, and which `suggest` has picked. Both are kept as marks, not as text."""

from collections.abc import Sequence
from pathlib import Path

from claimlab.cache import Cache
from claimlab.data.claims import read_claims, text_mark
from claimlab.experiments.run_folder import STATE, Run
from claimlab.model.built_in import is_published
from claimlab.model.manifest import find_model
from claimlab.records import ClaimlabError
from claimlab.storage import read_json

# In a saved model: the texts that it, or a model that it started from, was trained on.
TRAINED_ON = "trained_on.json"
# And the held-out ones, on which its decision was fitted.
DECIDED_ON = "decided_on.json"


def learnt_from(path: Path) -> set[str] | None:
    """None for a model that does not say, and whose training files are gone."""
    if is_published(path):
        return set()
    if path.is_file():
        return None
    folder = find_model(path)
    if (folder / TRAINED_ON).is_file():
        files = (folder / name for name in (TRAINED_ON, DECIDED_ON))
        return {mark for file in files if file.is_file() for mark in read_json(file)}
    if not (folder.parent / STATE).is_file():
        return None
    try:
        read = [read_claims(*one, labelled=False, max_skipped_share=1) for one in Run(folder.parent).all_sources()]
    except ClaimlabError:
        return None
    return {text_mark(text) for file in read for text in file.claims.texts}


def note_suggested(cache: Cache, texts: Sequence[str]) -> None:
    cache.items("suggested").put({text_mark(text): True for text in texts})


def were_suggested(cache: Cache, texts: Sequence[str]) -> list[bool]:
    known = cache.items("suggested").get(map(text_mark, texts))
    return [text_mark(text) in known for text in texts]
