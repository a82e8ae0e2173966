"""Split the check-worthiness training files as their tests are split from them: by debate, topic and period.

Writes LANGUAGE_train, LANGUAGE_choose and, for English, english_report, as JSON lines under `checkworthy` in the runs folder.
"""

from collections.abc import Callable

from benchmarks.common import DATA, RUNS, row
from claimlab.data.claims import read_claims
from claimlab.data.predictions import write_json_lines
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


def split(language: str, part_of: Callable[[float, str], str]) -> None:
    path = DATA / f"checkthat/CT24_checkworthy_{language}_train.tsv"
    claims = read_claims(path, DataSettings(), labelled=True, max_skipped_share=0.01).claims
    parts: dict[str, list[dict[str, str]]] = {}
    for number, (name, text, label) in enumerate(zip(claims.ids, claims.texts, claims.labels or (), strict=True)):
        record = {"id": f"{language}-{number}", "text": text, "label": label}
        parts.setdefault(part_of(float(name), text), []).append(record)
    for part, records in parts.items():
        with (FOLDER / f"{language}_{part}.jsonl").open("w", encoding="utf-8") as file:
            write_json_lines(file, records)
        row(language, part, len(records), sum(one["label"] == "Yes" for one in records) / len(records))


if __name__ == "__main__":
    FOLDER.mkdir(parents=True, exist_ok=True)
    row("language", "part", "rows", "share of Yes")
    for rule in (english, dutch, arabic):
        split(rule.__name__, rule)
