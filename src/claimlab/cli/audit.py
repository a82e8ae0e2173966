from dataclasses import replace
from pathlib import Path

from pydantic import Field

from claimlab.cli.options import (
    ArchiveOptions,
    CommonOptions,
    FileOptions,
    UserPath,
    parse,
    refuse_other_format,
    refuse_overwriting,
)
from claimlab.data.claims import read_claims
from claimlab.data.labels import find_task, has_labels, labelled_rows
from claimlab.data.predictions import write_table
from claimlab.evaluation.audits import likely_label_errors
from claimlab.experiments.run_folder import Run
from claimlab.records import ClaimlabError, Claims
from claimlab.reports.audit import Audit
from claimlab.reports.pages import write_page
from claimlab.reports.tables import Table
from claimlab.reports.terminal import print_tables
from claimlab.settings import MINILM, DataSettings, Paths, Settings, TaskSettings, TokenLimit, validated
from claimlab.storage import atomic_text


class Splits(FileOptions):
    train: Paths = Field(default=[], description="a labelled file, or [a,b]")
    validation: str | None = Field(default=None, description="another split")
    test: str | None = Field(default=None, description="another split, with or without labels")
    train_encoding: Paths = Field(default=[], description="in place of data.encoding, for the training files")
    validation_encoding: str | None = Field(default=None, description="the same for the validation file")
    test_encoding: str | None = Field(default=None, description="the same for the test file")


class Tokenizer(Settings):
    model: str = Field(default=MINILM, description="whose tokenizer counts the tokens")
    max_tokens: TokenLimit = Field(default=48, description="the token limit to check")


class Options(CommonOptions):
    """claimlab audit data.train=train.csv evidence.archive=wiki_pages.csv output=audit.html"""

    data: Splits = Splits()
    evidence: ArchiveOptions = ArchiveOptions()
    encoder: Tokenizer = Tokenizer()
    output: UserPath | None = Field(default=None, description="also write the audit as an HTML page")
    ckpt: UserPath | None = Field(default=None, description="a run, best with folds=all, in which to find label errors")
    confidence: float = Field(default=0.8, ge=0, le=1, description="how sure every scorer must be of a label error")
    errors: UserPath | None = Field(default=None, description="the CSV of label errors; beside output if unset")
    # The audit is the same for every task. The key is taken so that a training command's keys can be reused.
    task: str | None = None


def _audit_files(options: Options) -> Audit:
    data = validated(DataSettings, options.data.model_dump())
    sources = {
        "train" if len(data.train) == 1 else f"train {number + 1}": (path, data.for_file("train", number))
        for number, path in enumerate(data.train)
    }
    train = list(sources)
    sources |= {name: (path, data.for_file(name)) for name in ("validation", "test") if (path := getattr(data, name))}
    for output in (options.output, options.errors):
        refuse_overwriting(output, *(path for path, _ in sources.values()), options.evidence.archive)
    files = {
        name: read_claims(Path(path).expanduser(), layout, labelled=name in train or None, max_skipped_share=1)
        for name, (path, layout) in sources.items()
    }
    labelled = {name: file for name, file in files.items() if name in train or has_labels(file)}
    files |= {
        name: replace(files[name], claims=replace(files[name].claims, labels=None))
        for name in files
        if name not in labelled
    }
    audit = Audit(files)
    if train:
        task = find_task(TaskSettings(), list(labelled.values()))
        files |= {name: labelled_rows(file, task) for name, file in labelled.items()}
        claims = Claims.join([files[name].claims for name in train])
        audit.balance(task)
        audit.wording(task, claims.texts, claims.labels or ())
    if files:
        audit.damage()
        audit.repeats()
        audit.lengths(options.encoder.model, options.encoder.max_tokens)
    return audit


def main(arguments: list[str]) -> None:
    options = parse(Options, arguments)
    if not (options.data.train or options.evidence.archive or options.ckpt):
        raise ClaimlabError("There is nothing to audit. Give data.train=, evidence.archive= or ckpt=.")
    refuse_other_format(options.output, ".html", ".htm")
    refuse_other_format(options.errors, ".csv")
    audit = _audit_files(options)
    if options.evidence.archive:
        audit.archive(Path(options.evidence.archive).expanduser(), options.evidence.encoding)
    if options.ckpt:
        run = Run(options.ckpt if (options.ckpt / "run.json").exists() else options.ckpt.parent)
        if not run.state:
            raise ClaimlabError(f"{options.ckpt} is not a run's folder, so it has no held-out rows to look at.")
        rows = run.held_out()
        errors = likely_label_errors(rows, run.task.labels, options.confidence)
        export = options.errors or (options.output or Path("audit")).with_suffix(".label_errors.csv")
        with atomic_text(export) as file:
            write_table(file, errors)
        audit.label_errors(errors, len(rows), export)
    if options.output:
        write_page(options.output, "audit", title="Data audit", findings=audit.findings, tables=audit.tables)
    print_tables([Table("Findings", [], [], [f"- {finding}" for finding in audit.findings]), *audit.tables])
    if options.output:
        print(f"\nReport: {options.output}")
