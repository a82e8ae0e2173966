"""Split the check-worthiness training files as their tests are split from them: by debate, topic and period.

It writes LANGUAGE_train.jsonl, LANGUAGE_choose.jsonl and english_report.jsonl under `checkworthy` in the runs folder.
"""

from dataclasses import replace
from itertools import product

from benchmarks.common import DATA, RUNS, row
from claimlab.data.claims import read_claims
from claimlab.data.predictions import write_json_lines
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


def write(language: str, name: str) -> None:
    if len(claims := part(language, name)):
        rows = zip(claims.ids, claims.texts, claims.labels, strict=True)
        with (FOLDER / f"{language}_{name}.jsonl").open("w", encoding="utf-8") as file:
            write_json_lines(file, (dict(zip(("id", "text", "label"), one, strict=True)) for one in rows))
        row(language, name, len(claims), claims.labels.count("Yes") / len(claims))


if __name__ == "__main__":
    FOLDER.mkdir(parents=True, exist_ok=True)
    row("language", "part", "rows", "share of Yes")
    for one in product(RULES, ("train", "choose", "report")):
        write(*one)
