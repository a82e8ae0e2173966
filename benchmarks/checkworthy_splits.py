"""Split the check-worthiness training files as their tests are split from them: by debate, topic and period.

The files go under `checkworthy` in the runs folder. Settings are chosen on those named `choose`.
"""

from dataclasses import replace
from itertools import product
from pathlib import Path

from benchmarks.common import DATA, RUNS, claimlab, row
from claimlab.data.claims import read_claims
from claimlab.data.predictions import write_json_lines
from claimlab.evaluation.audits import likely_label_errors
from claimlab.experiments.run_folder import Run
from claimlab.records import Claims
from claimlab.settings import DataSettings

FOLDER = RUNS / "checkworthy"
# Sentence ids run through each debate in turn. These fall in the gaps between two debates.
FIRST_TO_CHOOSE_ON, FIRST_OF_2016 = 25_660, 29_080
# A tweet's id grows with its time.
APRIL_10_2020, START_OF_2021 = 1.2484e18, 1.3448e18
# Libya, Algeria and Sudan.
ARABIC_TOPICS = ("ليبيا", "الجزائر", "السودان")


def english(number: float, text: str) -> str:
    return "report" if number >= FIRST_OF_2016 else "choose" if number >= FIRST_TO_CHOOSE_ON else "train"


def dutch(number: float, text: str) -> str:
    return "choose" if number >= APRIL_10_2020 else "train"


def arabic(number: float, text: str) -> str:
    return "choose" if number >= START_OF_2021 or any(topic in text for topic in ARABIC_TOPICS) else "train"


RULES = {"english": english, "dutch": dutch, "arabic": arabic}


def part(language: str, name: str) -> Claims:
    path = DATA / f"checkthat/CT24_checkworthy_{language}_train.tsv"
    claims = read_claims(path, DataSettings(), labelled=True, max_skipped_share=0.01).claims
    names = map(RULES[language], map(float, claims.ids), claims.texts)
    # A spreadsheet has rounded some of the tweets' own ids, so that they repeat.
    claims = replace(claims, ids=[f"{language}-{number}" for number in range(len(claims))])
    return claims.take([number for number, one in enumerate(names) if one == name])


def write(name: str, claims: Claims) -> None:
    rows = zip(claims.ids, claims.texts, claims.labels, strict=True)
    with (FOLDER / f"{name}.jsonl").open("w", encoding="utf-8") as file:
        write_json_lines(file, (dict(zip(("id", "text", "label"), one, strict=True)) for one in rows))
    row(name, len(claims), claims.labels.count("Yes") / len(claims))


def without_likely_errors(claims: Claims, file: Path) -> Claims:
    linear = ["task=checkworthy", "encoder=none", "linear.embedding=null", "linear.form=true", "logger=none"]
    claimlab("train", *linear, f"data.train={file}", "folds=all", f"out={FOLDER / 'finder'}")
    doubted = {one["id"] for one in likely_label_errors(Run(FOLDER / "finder").held_out(), ["No", "Yes"], 0.8)}
    return claims.take([number for number, name in enumerate(claims.ids) if name not in doubted])


def main() -> None:
    FOLDER.mkdir(parents=True, exist_ok=True)
    row("file", "rows", "share of Yes")
    parts = {f"{language}_{name}": part(language, name) for language, name in product(RULES, ("train", "choose"))}
    for name, claims in parts.items():
        write(name, claims)
    write("english_report", part("english", "report"))
    write("english_3000", parts["english_train"].take(range(3000)))
    write("english_third", parts["english_train"].take(range(0, len(parts["english_train"]), 3)))
    write("tweets_choose", Claims.join([parts["arabic_choose"], parts["dutch_choose"]]))
    write("english_pruned", without_likely_errors(parts["english_train"], FOLDER / "english_train.jsonl"))


if __name__ == "__main__":
    main()
