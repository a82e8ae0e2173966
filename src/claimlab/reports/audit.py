"""What to know about the data before training on it: findings in plain words, then the tables behind them."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np

from claimlab.data.claims import ClaimFile, describe, text_key
from claimlab.evaluation.audits import balance_differs, giveaways
from claimlab.evidence.archive import read_pages
from claimlab.evidence.titles import subject_key, title_key
from claimlab.networks.pretrained import pretrained_tokenizer
from claimlab.networks.tokens import tokenize
from claimlab.records import ClaimlabError, Task
from claimlab.reports.tables import Table

SHOWN = 10
# Most telling first.
ARCHIVE, LABELS, DAMAGE, MINOR = range(4)
_ERROR_VALUE = re.compile(r"#(NAME\?|REF!|VALUE!|DIV/0!|N/A|NUM!|NULL!|ERROR!)")
_ROUNDED_ID = re.compile(r"\d([.,]\d+)?[eE]\+\d+")


def _lines(file: ClaimFile, rows: Sequence[int]) -> str:
    listed = ", ".join(str(file.lines[row]) for row in rows[:6]) + ", ..." * (len(rows) > 6)
    return f"line{'s' * (len(rows) > 1)} {listed}"


@dataclass
class Audit:
    """Each method looks at one thing. `files` are by the name of their split, with training files first."""

    files: dict[str, ClaimFile]
    tables: list[Table] = field(default_factory=list)
    _findings: list[tuple[int, str]] = field(default_factory=list)

    @property
    def findings(self) -> list[str]:
        return [text for _, text in sorted(self._findings, key=lambda finding: finding[0])]

    def _found(self, rank: int, text: str) -> None:
        self._findings.append((rank, text))

    def archive(self, path: Path, encoding: str | None) -> None:
        keys, initials, empty = set(), Counter[str](), 0
        skipped: list[str] = []
        for page in read_pages(path, encoding, skipped=skipped):
            empty += not page.sentences
            if page.sentences:
                keys.add(title_key(page.title))
                initials["0-9" if page.title[:1].isdigit() else page.title[:1].upper()] += 1
        for remark in skipped:
            self._found(ARCHIVE, remark)
        rows, everything = [], []
        for name, file in self.files.items():
            has_page = np.array([subject_key(text, keys.__contains__) is not None for text in file.claims.texts])
            labels = np.array(file.claims.labels or [])
            parts = {"all": has_page} | {str(label): has_page[labels == label] for label in np.unique(labels)}
            rows += [[name, label, str(len(part)), f"{part.mean():.1%}"] for label, part in parts.items()]
            everything += has_page.tolist()
        if everything:
            share = np.mean(everything)
            advice = "Full-text search may find more where titles are not names. The rest are judged by wording."
            reach = f"Evidence can reach {'only ' * int(share < 0.5)}about {share:.0%} of the claims"
            self._found(ARCHIVE, f"{reach}: that share has a page about its subject. {advice}")
            self.tables.append(Table("Claims with a subject page", ["split", "label", "claims", "share"], rows))
        pages, common = initials.total(), initials.most_common(2)
        if pages >= 50 and sum(count for _, count in common) > 0.8 * pages:
            starts = " or ".join(f'"{initial}"' for initial, _ in common)
            self._found(ARCHIVE, f"The archive looks cut off: most of its {pages:,} titles start with {starts}.")
        if empty:
            self._found(MINOR, f"{empty:,} pages of the archive are empty, and will be skipped.")
        rows = [[initial, str(count), f"{count / pages:.1%}"] for initial, count in sorted(initials.most_common(40))]
        note = f"{pages:,} pages with text, {empty:,} empty."
        self.tables.append(Table("Titles by first character", ["first", "pages", "share"], rows, [note]))

    def wording(self, task: Task, texts: Sequence[str], labels: Sequence[str]) -> None:
        truth, rows = task.encode(labels), []
        found = giveaways(texts, truth, len(task.labels), SHOWN)
        for index, label in enumerate(task.labels):
            mine = [one for one in found if one.label == index]
            for one in mine:
                share = f"{one.with_label / one.rows:.0%}"
                rows.append([label, one.phrase, str(one.rows), share, texts[one.example_row][:120]])
            if mine:
                phrases, top = ", ".join(f'"{one.phrase}"' for one in mine[:4]), mine[0]
                self._found(
                    LABELS,
                    f'Wording gives {label} away: {phrases}. Of {top.rows:,} rows with "{top.phrase}", '
                    f"{top.with_label / top.rows:.0%} are {label}, against {np.mean(truth == index):.0%} of all rows.",
                )
        header = ["label", "phrase", "rows", "with the label", "example"]
        self.tables.append(Table("Wording that gives labels away", header, rows, [] if rows else ["None stands out."]))

    def balance(self, task: Task) -> None:
        counts = {
            name: np.bincount(task.encode(file.claims.labels), minlength=len(task.labels))
            for name, file in self.files.items()
            if file.claims.labels
        }
        rows = [[name, str(one.sum()), *(f"{share:.1%}" for share in one / one.sum())] for name, one in counts.items()]
        self.tables.append(Table("Class balance", ["split", "rows", *task.labels], rows))
        (first, train), *others = counts.items()
        usual, top = train / train.sum(), int(train.argmax())
        self._found(MINOR, f"Always answering {task.labels[top]} is right on {usual[top]:.0%} of {first}.")
        for name, other in others:
            if balance_differs(train, other):
                label = int((other / other.sum() - usual).argmax())
                self._found(
                    LABELS,
                    f"The balance shifts: {name} is {other[label] / other.sum():.0%} {task.labels[label]} against "
                    f"{usual[label]:.0%} in {first}. A threshold fitted on one will not suit the other.",
                )

    def repeats(self) -> None:
        rows_by_text: dict[str, dict[str, list[int]]] = {name: defaultdict(list) for name in self.files}
        conflicts = []
        for name, file in self.files.items():
            # One claim beside different evidence is another pair, and may well have another label.
            for row, (text, found) in enumerate(zip(file.claims.texts, file.claims.found, strict=True)):
                rows_by_text[name]["\n".join(map(text_key, [text, *(one.text for one in found)]))].append(row)
            repeated, labels = [rows for rows in rows_by_text[name].values() if len(rows) > 1], file.claims.labels
            clashing = [rows for rows in repeated if labels and len({labels[row] for row in rows}) > 1]
            if repeated:
                extra = sum(len(rows) - 1 for rows in repeated)
                clash = f", {len(clashing):,} of them with conflicting labels" if labels else ""
                self._found(DAMAGE, f"In {name}, {len(repeated):,} texts repeat{clash} ({extra:,} extra rows).")
            for rows in clashing[: SHOWN * 2]:
                said = ", ".join(sorted({(labels or ())[row] for row in rows}))
                conflicts.append([name, file.claims.texts[rows[0]][:120], said, _lines(file, rows)])
        for first, second in combinations(self.files, 2):
            if shared := sum(len(rows) for text, rows in rows_by_text[second].items() if text in rows_by_text[first]):
                share = shared / len(self.files[second].claims)
                self._found(DAMAGE, f"{shared:,} rows of {second} ({share:.1%}) overlap with {first}: same text.")
        if conflicts:
            self.tables.append(
                Table("Some texts with conflicting labels", ["split", "text", "labels", "at"], conflicts)
            )

    def damage(self) -> None:
        for name, file in self.files.items():
            ids, texts = file.claims.ids, file.claims.texts
            for remark in file.remarks:
                self._found(DAMAGE, remark)
            for row in file.skipped[:SHOWN]:
                self._found(DAMAGE, f"A malformed row at {describe(file.path, row)}")
            if len(file.skipped) > SHOWN:
                self._found(DAMAGE, f"In all, {len(file.skipped):,} rows of {name} are malformed.")
            if lost := [row for row, text in enumerate(texts) if _ERROR_VALUE.fullmatch(text)]:
                where = f"such as {texts[lost[0]]} ({_lines(file, lost)})"
                self._found(DAMAGE, f"A spreadsheet replaced {len(lost):,} texts in {name} with an error, {where}.")
            if rounded := [row for row, value in enumerate(ids) if _ROUNDED_ID.fullmatch(value)]:
                where = f"such as {ids[rounded[0]]} ({_lines(file, rounded)})"
                self._found(DAMAGE, f"A spreadsheet rounded {len(rounded):,} ids in {name}, {where}.")
            if shared := len(ids) - len(set(ids)):
                self._found(MINOR, f"{shared:,} rows of {name} repeat an earlier row's id.")

    def lengths(self, model: str, max_tokens: int) -> None:
        try:
            tokenizer = pretrained_tokenizer(model)
        except ClaimlabError as error:
            self._found(MINOR, f"Lengths in tokens were not measured. {error}")
            return
        for name, file in self.files.items():
            if cut := tokenize(tokenizer, file.claims.texts, max_tokens).rows_cut:
                share = cut / len(file.claims)
                text = f"{cut:,} texts of {name} ({share:.1%}) are cut at encoder.max_tokens={max_tokens}."
                self._found(LABELS if share > 0.1 else MINOR, text)

    def label_errors(self, errors: list[dict[str, Any]], rows: int, export: Path) -> None:
        where = f" They are in {export} for review." if errors else ""
        self._found(LABELS, f"{len(errors):,} of the run's {rows:,} held-out rows look mislabelled.{where}")
        if errors:
            shown = [[str(value)[:160] for value in error.values()] for error in errors[: SHOWN * 2]]
            self.tables.append(Table("Likely label errors", list(errors[0]), shown))
