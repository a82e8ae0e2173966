"""A run's rows: read from its files, with evidence from each file's own archive, and with generated pairs added."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from claimlab.cache import Cache
from claimlab.data.answer_logs import holds_answers
from claimlab.data.claims import ClaimFile, read_claims, with_evidence_column
from claimlab.data.dataset import Dataset, joined, local_files, read_dataset, read_file
from claimlab.data.folds import units
from claimlab.data.training_files import TrainingFile
from claimlab.evidence.archive import read_pages
from claimlab.evidence.given import prepared
from claimlab.evidence.page import Page
from claimlab.evidence.retrieval import Retriever
from claimlab.generation.pairs import generate_pairs
from claimlab.progress import log
from claimlab.records import VERIFICATION_LABELS, ClaimlabError, Claims, Task
from claimlab.settings import Columns, RankingConstants, Recipe
from claimlab.statements.labelled import statements_of

GENERATED = "generated"
# Where there is an archive and no labels, and `generate.pairs` does not say.
PAIRS_WITH_NO_LABELS = 1000


def with_local_files(recipe: Recipe, cache: Cache) -> Recipe:
    return recipe.model_copy(update={"data": local_files(recipe.data, cache)})


def _is_answers(file: TrainingFile) -> bool:
    told = file.own.answers
    return holds_answers(Path(file.own.file), file.layout, file.layout.columns) if told is None else told


def read_rows(recipe: Recipe) -> tuple[Dataset, Columns]:
    """With the columns that were read. A verifier with no archive takes a file's `evidence` column unasked.

    It takes whole answers too and, with no labelled file, learns from generated pairs alone.
    """
    columns = recipe.data.columns

    def read(file: TrainingFile) -> ClaimFile:
        nonlocal columns
        if file.own.archive:
            no_evidence = file.layout.columns.model_copy(update={"evidence": None})
            return read_file(replace(file, layout=file.layout.model_copy(update={"columns": no_evidence})))
        if not recipe.verifier.model or recipe.task.name != "verification":
            return read_file(file)
        if not _is_answers(file):
            if not recipe.has_evidence:
                file = replace(file, layout=with_evidence_column(file.own.file, file.layout))
                columns = columns.model_copy(update={"evidence": columns.evidence or file.layout.columns.evidence})
            return read_file(file)
        claims = statements_of(file.own.file, file.layout, recipe.task.label_map)
        groups = [group or name.rpartition("#")[0] for group, name in zip(claims.groups or (), claims.ids, strict=True)]
        lines, path = list(range(1, len(claims) + 1)), Path(file.own.file)
        return ClaimFile(path, replace(claims, groups=groups), lines, [], [], says_unsupported=True, from_answers=True)

    if recipe.verifier.model and recipe.evidence.archive and not (recipe.data.train or recipe.data.sets):
        return _from_the_archive_alone(recipe, read), columns
    dataset = read_dataset(recipe, read)
    has_archive = recipe.evidence.archive or any(one.archive for one in recipe.data.sets.values())
    if recipe.verifier.model and not (recipe.adapt.base or has_archive):
        _refuse_files_without_evidence(dataset.claims)
    return _with_generated(dataset, recipe, recipe.generate.pairs) if recipe.generate.pairs else dataset, columns


def _refuse_files_without_evidence(claims: Claims) -> None:
    parts = claims.parts or ["the training file"] * len(claims)
    covered = {part for part, found in zip(parts, claims.found, strict=True) if found}
    if bare := [part for part in parts if part not in covered]:
        raise ClaimlabError(
            f"A verifier needs evidence, and {bare[0]} has none. Give evidence.archive=, or data.columns.evidence=."
        )


def with_own_evidence(dataset: Dataset, recipe: Recipe, retriever: Retriever) -> Dataset:
    """Where some rows came with evidence or have their own archive, the others are searched for now."""
    claims, archives = dataset.claims, {name: own.archive for name, own in recipe.data.sets.items() if own.archive}
    if claims.evidence is None and not archives:
        return dataset
    evidence, parts = list(claims.found), np.array(claims.parts or [""] * len(claims))
    for name in dict.fromkeys(parts.tolist()):
        rows = np.flatnonzero(parts == name)
        if (name in archives or retriever.index) and not any(evidence[row] for row in rows):
            own = retriever.with_archive(archives[name]) if name in archives else retriever
            for row, found in zip(rows, own.search(claims.take(rows).in_context), strict=True):
                evidence[row] = found
    return replace(dataset, claims=replace(claims, evidence=evidence))


def _pages(recipe: Recipe, train: Claims) -> list[Page]:
    archives = [Path(one).expanduser() for one in (recipe.evidence.archive, *recipe.generate.archives) if one]
    pages = [page for archive in archives for page in read_pages(archive, recipe.evidence.encoding) if page.sentences]
    for number, given in enumerate(dict.fromkeys(filter(None, train.found))):
        passages = prepared(given, RankingConstants()).passages
        pages += [Page(f"{number} {one.id}", one.title, one.sentences) for one in passages]
    return pages


def _generated(recipe: Recipe, task: Task, train: Claims, count: int) -> Claims:
    settings, spelling = recipe.generate, {task.stance(label): label for label in task.labels}
    pairs = generate_pairs(_pages(recipe, train), count, recipe.seed, settings.made_up)
    pairs = pairs.take([row for row, label in enumerate(pairs.labels or ()) if label in spelling])
    if not len(pairs):
        raise ClaimlabError("No pairs could be generated. They need English sentences that state facts.")
    log.info("Generated %d pairs.", len(pairs))
    labels, weights = [spelling[label] for label in pairs.labels or ()], [settings.weight] * len(pairs)
    return replace(pairs, labels=labels, parts=[GENERATED] * len(pairs), weights=weights)


def _with_generated(dataset: Dataset, recipe: Recipe, count: int) -> Dataset:
    """They only train, and none is made from the evidence that came with a held-out row."""
    train = dataset.claims.without(np.concatenate(list(dataset.held_out.values())))
    if not (len(train) or recipe.evidence.archive or recipe.generate.archives or recipe.generate.made_up == 1):
        raise ClaimlabError("With folds=all every row is held out, so pairs can be generated only from an archive.")
    train = train.without(np.flatnonzero(np.isin(train.parts or [], recipe.verifier.calibrate_on)))
    return replace(dataset, claims=joined([dataset.claims, _generated(recipe, dataset.task, train, count)]))


def _from_the_archive_alone(recipe: Recipe, read: Callable[[TrainingFile], ClaimFile]) -> Dataset:
    data, count = recipe.data, recipe.generate.pairs or PAIRS_WITH_NO_LABELS
    if data.validation:
        as_only_file = data.model_copy(update={"train": [data.validation], "validation": None})
        dataset = read_dataset(recipe.model_copy(update={"data": as_only_file}), read)
        return _with_generated(replace(dataset, held_out={"validation": np.arange(len(dataset.claims))}), recipe, count)
    claims = replace(_generated(recipe, task := Task(VERIFICATION_LABELS), Claims([], []), count), parts=None)
    # A small archive has few pages, so pairs are held out by the sentences that they were made from.
    claims = replace(claims, groups=[" ".join(one.text for one in found) for found in claims.found])
    held = units(claims) % data.n_folds == 0
    if held.all():
        raise ClaimlabError(f"The archive gave only {len(claims)} pairs, too few to hold some out. Add documents.")
    test = read_claims(data.test, data.for_file("test"), labelled=False).claims if data.test else None
    warning = "The score is on generated pairs, which are easier than real claims. Give real ones as data.validation=."
    return Dataset(task, claims, {"fold0": np.flatnonzero(held)}, test, [], [warning])
