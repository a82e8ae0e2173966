"""What can be compared: runs, and other systems' prediction files, all answering the same rows."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

from claimlab.data.answers import read_predictions
from claimlab.data.claims import read_claims
from claimlab.experiments.run_folder import STATE, Run
from claimlab.records import NOT_ENOUGH_INFO, ClaimlabError, Claims, Ints, Task
from claimlab.settings import Columns, DataSettings


def find_runs(paths: Sequence[Path]) -> list[Run]:
    folders: dict[Path, Path] = {}
    for path in paths:
        found = [path] if (path / STATE).is_file() else [state.parent for state in sorted(path.glob(f"*/{STATE}"))]
        if not found:
            raise ClaimlabError(f"{path} is neither a run's folder, a sweep's, nor a file of predictions.")
        folders |= {folder.resolve(): folder for folder in found}
    return [Run(folder) for folder in folders.values()]


def file_answers(path: Path, task: Task, rows: Claims) -> Ints:
    """A file's label for each of the rows, by id. An id that the rows repeat is matched in order."""
    given, wanted = defaultdict(list), Counter(rows.ids)
    # What a model with no such label answers where it has nothing to go on.
    unknown = [NOT_ENOUGH_INFO] if task.has_stances and NOT_ENOUGH_INFO not in map(task.stance, task.labels) else []
    for answer in read_predictions(path, [*task.labels, *unknown]):
        given[answer.id].append(str(answer.label))
    if missing := [key for key in rows.ids if key not in given]:
        raise ClaimlabError(
            f"{path} has no answer for {len(missing)} of the {len(rows)} rows, such as the id {missing[0]!r}. "
            "Predict those rows, which a run lists in held_out.csv."
        )
    for key, count in wanted.items():
        if len(set(given[key])) > 1 and len(given[key]) != count:
            raise ClaimlabError(f"{path} has different answers for the id {key!r}. Keep one for each row.")
    return task.answers(rows, [given[key].pop(0) if len(given[key]) > 1 else given[key][0] for key in rows.ids])


def column_values(name: str, rows: Claims, sources: Sequence[tuple[Path, DataSettings]]) -> list[str]:
    """A column of the files that the rows came from. The text is matched too, so that a changed file is noticed."""
    values: dict[tuple[str, str], list[str]] = defaultdict(list)
    faults = []
    for path, data in sources:
        columns = Columns(id=data.columns.id, text=data.columns.text, group=name)
        try:
            claims = read_claims(
                path, data.model_copy(update={"columns": columns}), labelled=None, max_skipped_share=1
            ).claims
        except ClaimlabError as error:
            faults.append(str(error).partition(" Name the right one")[0].replace("no group column", "no such column"))
            continue
        for key, text, value in zip(claims.ids, claims.texts, claims.groups or (), strict=True):
            values[key, text].append(value or "(blank)")
    keys = list(zip(rows.ids, rows.texts, strict=True))
    if any(key not in values for key in keys):
        cause = faults[0] if faults else "Some rows are no longer in the run's files."
        raise ClaimlabError(f"by={name}: {cause} Give a file with the rows' ids, texts and that column as input=.")
    return [values[key].pop(0) if len(values[key]) > 1 else values[key][0] for key in keys]
