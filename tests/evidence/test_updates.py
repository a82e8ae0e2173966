"""An archive that changes: what is read again, what is cited, and what stays in the cache."""

import json
import os
import random
import shutil
import signal
import subprocess
import sys
import threading
import time
from dataclasses import replace

import pytest
import tantivy
import xlsxwriter
from document_files import write_pdf
from support import CASES

from claimlab import ClaimlabError
from claimlab.cache import Cache
from claimlab.evidence import archive, updating
from claimlab.evidence.background import BackgroundReader
from claimlab.evidence.hybrid import retriever_class
from claimlab.evidence.index import Index
from claimlab.evidence.status import BEING_READ, BEING_WRITTEN, UNREAD_KIND
from claimlab.networks.runtime import Runtime
from claimlab.settings import EvidenceSettings

# One search term, which no stemmer shortens and no compressor finds a repeat in.
MARK = "zq7xk9vw"
SECRET, CLAIM = f"The code of the vault is {MARK}.", "The code of the vault is known."
both_kinds = pytest.mark.parametrize("method", ["bm25", "hybrid"])


@pytest.fixture
def docs(tmp_path):
    (tmp_path / "docs").mkdir()
    (tmp_path / "docs/port.txt").write_text("The port opened in 1950.")
    (tmp_path / "docs/vault.txt").write_text(SECRET)
    return tmp_path / "docs"


@pytest.fixture
def cache(tmp_path):
    return Cache(tmp_path / "cache")


@pytest.fixture
def opened(cache, tiny_models):
    def retriever(path, method="bm25"):
        embedder = tiny_models["encoder"]
        settings = EvidenceSettings(method=method, archive=str(path), embedder=embedder, min_overlap=0.3)
        return retriever_class(method).build(settings, Runtime(cache=cache, keeps_outputs=True))

    return retriever


@pytest.fixture
def read(monkeypatch):
    """The names of the files that are parsed."""
    names, pages = [], archive.FileReader.pages
    monkeypatch.setattr(archive.FileReader, "pages", lambda self: names.append(self.name) or pages(self))
    return names


@pytest.fixture
def reader():
    yield (background := BackgroundReader())
    background.close()


def cited(retriever, claim=CLAIM):
    return [one.text for one in retriever.search([claim])[0]]


def holding_the_mark(folder):
    """Files with it in their bytes, and tantivy indexes with it among their terms or their compressed documents."""
    found = [path for path in folder.rglob("*") if path.is_file() and MARK.encode() in path.read_bytes()]
    for meta in folder.rglob("meta.json"):
        copy = shutil.copytree(meta.parent, folder.parent / "decoded")
        searcher = tantivy.Index.open(str(copy)).searcher()
        pages = [
            searcher.doc(address)["page"][0] for _, address in searcher.search(tantivy.Query.all_query(), 999).hits
        ]
        segments = json.loads(meta.read_text())["segments"]
        assert not any(segment["deletes"] for segment in segments)
        assert len(list(meta.parent.glob("*.store"))) == len(segments)
        found += [meta] * bool(searcher.doc_freq("body", MARK) or any(MARK.encode() in page for page in pages))
        shutil.rmtree(copy)
    return found


@both_kinds
@pytest.mark.parametrize("change", ["edited", "deleted", "unreadable"])
def test_removed_text_is_not_cited_and_leaves_the_cache(docs, cache, opened, method, change):
    assert all(SECRET in cited(opened(docs, each)) for each in ("bm25", "hybrid"))
    assert {path.suffix for path in holding_the_mark(cache.folder)} >= {".json", ".sqlite"}
    if change == "deleted":
        (docs / "vault.txt").unlink()
    else:
        (docs / "vault.txt").write_bytes(b"The code of the vault is lost." if change == "edited" else b"Zo\xeb.")
    assert SECRET not in cited(opened(docs, method))
    assert not holding_the_mark(cache.folder)


@pytest.mark.parametrize("gone", ["the last document", "the folder"])
def test_nothing_stays_of_an_archive_that_is_empty_or_gone(docs, cache, opened, reader, gone):
    (docs / "port.txt").unlink()
    before = opened(docs, "hybrid")
    assert cited(before) == [SECRET]
    shutil.rmtree(docs) if gone == "the folder" else (docs / "vault.txt").unlink()
    with pytest.raises(ClaimlabError, match="is not there|holds no archive files"):
        before.with_archive(docs)
    assert not holding_the_mark(cache.folder)
    empty = before.with_archive(docs, reader=reader)
    assert cited(empty) == [] and empty.index.is_current()
    docs.mkdir(exist_ok=True)
    (docs / "new.txt").write_text("The code of the vault is new.")
    assert not empty.index.is_current() and len(cited(empty.with_archive(docs, reader=reader))) == 1


def test_text_also_leaves_the_indexes_of_other_archives(docs, cache, opened, tmp_path):
    other = shutil.copytree(docs, tmp_path / "other")
    for path in (other, docs / "vault.txt", docs):
        assert SECRET in cited(opened(path))
    shutil.rmtree(other)
    (docs / "vault.txt").write_text("The vault is empty.")
    opened(docs)
    assert not holding_the_mark(cache.folder)


def test_text_that_the_last_release_cached_is_removed(docs, cache, opened):
    index = shutil.copytree(CASES.parent / "fixtures/format2/model/index", cache.room("indexes") / ("a" * 24))
    cache.items("found").put({"1": [], "2": [["vault", 0, SECRET, "vault", 1.0, None]]})
    cache.items("parsed").put({"1": {"blocks": [{"text": SECRET}], "remarks": []}})
    cache.items("replies").put({"1": {"label": "SUPPORTS"}})
    (docs / "vault.txt").unlink()
    opened(docs)
    assert not index.exists() and not holding_the_mark(cache.folder) and cache.items("replies").get(["1"])


@both_kinds
def test_a_view_outlives_its_files_and_a_saved_model_has_only_its_own_text(docs, cache, opened, tmp_path, method):
    before = opened(docs, method)
    (docs / "vault.txt").write_text("The code of the vault is lost.")
    after = before.with_archive(docs)
    assert SECRET in cited(before) and not holding_the_mark(cache.folder)
    saved = {name: one.save(tmp_path / name) for name, one in (("before", before), ("after", after))}
    expected = {"before": cited(before), "after": cited(after)}
    cache.clear()
    shutil.rmtree(docs)
    assert not holding_the_mark(tmp_path / "after")
    for name, manifest in saved.items():
        loaded = retriever_class(method).load(tmp_path / name, manifest, Runtime(cache=cache))
        assert cited(loaded) == expected[name] and loaded.index.is_current()
        assert [one.name for one in loaded.index.status.documents] == ["port.txt", "vault.txt"]


@both_kinds
def test_any_series_of_changes_ends_as_a_fresh_index_does(docs, opened, read, tmp_path, monkeypatch, method):
    monkeypatch.setattr(updating, "SENTENCES_PER_SHARD", 8)
    draw, words = random.Random(0), "paris france capital river city rome italy big".split()  # noqa: SIM905

    def write(name):
        (docs / name).write_text(" ".join(f"{' '.join(draw.sample(words, 3)).capitalize()}." for _ in range(3)))

    for number in range(12):
        write(f"{number}.txt")
    retriever = opened(docs, method)
    for _ in range(6):
        read.clear()
        name, earlier = f"{draw.randrange(16)}.txt", {shard.folder for shard in retriever.index.shards}
        (docs / name).unlink() if (docs / name).exists() and draw.random() < 0.4 else write(name)
        assert not retriever.index.is_current()
        retriever = retriever.with_archive(docs)
        assert retriever.index.is_current() and read == [name] * (docs / name).exists()
        assert len({shard.folder for shard in retriever.index.shards} - earlier) <= 2 < len(earlier)
    fresh = replace(retriever, index=None, runtime=Runtime(cache=Cache(tmp_path / "fresh"))).with_archive(docs)
    assert fresh.index.content == retriever.index.content
    for claim in ("Paris is a big city.", "The river is in Italy."):
        places = [[(one.file, one.line) for one in each.search([claim])[0]] for each in (retriever, fresh)]
        assert places[0] == places[1] != []
    stored = retriever.index.shards[0].folder.parent
    assert len(list(stored.glob("*/meta.json"))) == len(retriever.index.shards)


def test_a_new_process_reads_only_what_changed_and_a_new_reader_reads_all(docs, cache, read, monkeypatch):
    Index.of(docs, cache)
    (docs / "port.txt").write_text("The port opened in 1951.")
    assert Index.of(docs, cache).search("port", 1)[0][1].sentences == [[0, "The port opened in 1951."]]
    monkeypatch.setattr(archive, "READER_VERSION", archive.READER_VERSION + 1)
    Index.of(docs, cache)
    assert read == ["port.txt", "vault.txt", "port.txt", "port.txt", "vault.txt"]
    assert len(list(cache.folder.rglob("meta.json"))) == 1


@pytest.mark.parametrize("pattern", ["*.store", "archive.json", "vectors.npy", "place.json"])
def test_damage_is_rebuilt(docs, cache, opened, pattern):
    opened(docs, "hybrid")
    [file] = cache.room("indexes").rglob(pattern)
    file.write_bytes(file.read_bytes()[:-9])
    assert SECRET in cited(opened(docs, "hybrid"))


def test_updates_side_by_side_each_get_a_whole_view(docs, cache):
    failures = []

    def keep_editing(name):
        try:
            for number in range(6):
                (docs / f".{name}").write_text(f"The {name} is number {number}.")
                (docs / f".{name}").replace(docs / f"{name}.txt")
                [(_, page)] = Index.of(docs, Cache(cache.folder)).search(name, 1)
                assert page.sentences == [[0, f"The {name} is number {number}."]]
        except BaseException as error:
            failures.append(error)

    threads = [threading.Thread(target=keep_editing, args=[name]) for name in ("mill", "ferry")]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert not failures


def test_a_kill_leaves_a_usable_index_and_no_text_behind(docs, cache):
    script = (
        "import os, sys, pathlib, claimlab.cache as cache; from claimlab.evidence.index import Index\n"
        "cache.checksums = lambda folder: os.kill(os.getpid(), 9)\n"
        "Index.of(pathlib.Path(sys.argv[1]), cache.Cache(sys.argv[2]))"
    )
    assert subprocess.run([sys.executable, "-c", script, docs, cache.folder], check=False).returncode == -signal.SIGKILL
    assert holding_the_mark(cache.folder)
    (docs / "vault.txt").unlink()
    assert Index.of(docs, cache).search("port", 1) and not holding_the_mark(cache.folder)


def test_a_bad_row_or_file_is_named_and_the_rest_follow(docs, cache):
    rows = [
        '{"id": "a", "text": "Rome is old."}',
        "{",
        '{"id": "c", "text": "\\ud800"}',
        '{"id": "d", "text": "Lima."}',
    ]
    (docs / "faq.jsonl").write_text("\n".join(rows))
    (docs / "late.csv").write_bytes(b"id,text\n" + b"a,Oslo is cold.\n" * 2000 + b"b,Zo\xeb\n")
    (docs / "gone.txt").symlink_to("nowhere.txt")
    index = Index.of(docs, cache)
    assert index.search("Rome", 1) and index.search("Lima", 1) and not index.search("Oslo", 1)
    assert [note.split(":")[:2] for note in index.status.notes] == [
        ["faq.jsonl", " Skipped line 2"],
        ["faq.jsonl", " Skipped line 3"],
        ["Skipped late.csv", " line 2002"],
        ["Skipped gone.txt", " it is a broken link, or no ordinary file."],
    ]


def test_a_file_of_an_unread_kind_is_named_when_it_is_added(docs, opened, caplog):
    retriever = opened(docs)
    (docs / "talk.key").write_text("Rome is old.")
    assert not retriever.index.is_current()
    later = retriever.with_archive(docs).index
    assert [(one.name, one.skipped) for one in later.status.skipped] == [("talk.key", UNREAD_KIND)]
    assert "1 of the 3 files" in caplog.text and later.content == retriever.index.content


def test_a_web_page_is_read_again_when_a_style_sheet_changes(docs, cache):
    (docs / "news.html").write_text('<link rel="stylesheet" href="site.css"><p>Lima is big.<p class="old">Rome is new.')
    (docs / "site.css").write_text(".old { color: grey }")
    index = Index.of(docs, cache)
    (docs / "site.css").write_text(".old { display: none }")
    assert index.search("Rome", 1) and not index.is_current()
    assert not Index.of(docs, cache, previous=index).search("Rome", 1)


def test_linked_folders_are_followed_once_and_the_cache_is_not_read(docs, tmp_path):
    (tmp_path / "shared").mkdir()
    (tmp_path / "shared/mill.txt").write_text("The mill is old.")
    for link, target in (("docs/a", "shared"), ("docs/b", "shared"), ("shared/back", "docs"), ("docs/up", ".")):
        (tmp_path / link).symlink_to(tmp_path / target)
    index = Index.of(docs, Cache(docs / "cache"))
    assert [one.name for one in index.status.files] == ["a/mill.txt", "port.txt", "vault.txt"] and index.is_current()


def test_a_files_name_may_be_in_any_encoding(docs, cache):
    (docs / os.fsdecode(b"caf\xe9.txt")).write_text("Rome is old.")
    assert Index.of(docs, cache).search("Rome", 1)[0][1].file == "caf\\xe9.txt"


def test_sheets_of_texts_and_of_figures_are_all_read(tmp_path):
    sheets = {"FAQ": [["ID", "Text"], [1, "Rome is old."]], "Ports": [["Port", "Depth"], ["Velm", "12 m"]]}
    sheets |= {"More": [["ID", "Text"], [1, "Lima is big."]], "Drafts": [["ID", "Text"], [1, SECRET]], "Blank": []}
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
        book.get_worksheet_by_name("Drafts").hide()
        faq = book.get_worksheet_by_name("FAQ")
        faq.write_row(2, 0, [2, SECRET])
        faq.set_row(2, options={"hidden": True})
        faq.write_row(3, 0, [3, SECRET], book.add_format({"font_strikeout": True}))
    pages = [(page.id, text) for page in archive.read_pages(tmp_path / "book.xlsx") for _, text in page.sentences]
    assert pages == [("1", "Rome is old."), ("1 (More)", "Lima is big."), ("book.xlsx", "Port: Velm; Depth: 12 m.")]


@pytest.mark.parametrize(("column", "value"), [("Lines", "4"), ("Lines", "Red"), ("Content", "12%")])
def test_a_column_with_the_name_of_texts_may_hold_figures(tmp_path, column, value):
    (tmp_path / "metro.csv").write_text(f"Name,{column},Opened\nVelm,{value},1950\nOrsk,{value},1960\n")
    [page] = archive.read_pages(tmp_path)
    assert page.sentences[0][1] == f"Name: Velm; {column}: {value}; Opened: 1950."


def test_a_count_of_lines_hides_no_text(tmp_path):
    (tmp_path / "poems.csv").write_text("Title,Lines,Text\nOde,14,Rome is old.\n")
    assert [page.sentences for page in archive.read_pages(tmp_path)] == [[(0, "Rome is old.")]]


def test_the_encoding_reaches_every_reader(tmp_path):
    texts = {"a.txt": "Zoë.", "b.md": "Zoë.", "c.csv": "id,text\n1,Zoë.", "d.csv": "Who,Age\nZoë,9"}
    for name, text in (texts | {"f.html": "<p>Zoë.", "e.jsonl": '{"id": 2, "text": "Zoë."}'}).items():
        (tmp_path / name).write_text(text, encoding="cp850")
    assert ["Zoë" in page.sentences[0][1] for page in archive.read_pages(tmp_path, "cp850")] == [True] * 6


def test_a_file_that_is_written_all_the_time_stops_no_other_update(docs, opened, reader, monkeypatch):
    retriever, log = opened(docs), docs / "log.txt"
    log.write_text("Rain fell.")
    (docs / "vault.txt").unlink()
    with monkeypatch.context() as patch:
        patch.setattr(updating, "SECONDS_BETWEEN_WRITES", 60)
        patch.setattr(updating, "SECONDS_OF_REST", 60)
        patch.setattr(time, "sleep", lambda _: log.write_text(log.read_text() + " More fell."))
        retriever = retriever.with_archive(docs, reader=reader)
        assert [(one.name, one.skipped) for one in retriever.index.status.skipped] == [("log.txt", BEING_WRITTEN)]
        time.sleep(0)
        assert not cited(retriever) and retriever.index.is_current()
    monkeypatch.setattr(updating, "SECONDS_OF_REST", 0)
    assert not retriever.index.is_current()
    assert cited(retriever.with_archive(docs, reader=reader), "Rain fell.")


def test_a_slow_document_follows_later_and_holds_up_no_other(docs, opened, reader):
    retriever, reader.patience = opened(docs), 0
    write_pdf(docs / "mill.pdf", ["The mill is old."])
    (docs / "vault.txt").unlink()
    retriever = retriever.with_archive(docs, reader=reader)
    assert [(one.name, one.skipped) for one in retriever.index.status.skipped] == [("mill.pdf", BEING_READ)]
    assert not cited(retriever)
    deadline = time.monotonic() + 120
    while retriever.index.is_current() and time.monotonic() < deadline:
        time.sleep(0.02)
    retriever = retriever.with_archive(docs, reader=reader)
    assert cited(retriever, "The mill is old.") == ["The mill is old."] and retriever.index.is_current()


def others_can_read(path, top):
    folders = [folder for folder in path.parents if folder.is_relative_to(top)]
    return bool(path.stat().st_mode & 0o044) and all(folder.stat().st_mode & 0o011 for folder in folders)


def test_an_existing_default_cache_becomes_its_owners_alone(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    Cache().folder.mkdir(0o755)
    Cache().items("replies")
    assert Cache().folder.stat().st_mode & 0o777 == 0o700


def test_the_users_own_things_beside_the_cache_keep_their_modes(docs, cache, opened, tmp_path):
    own = [cache.folder / "notes.txt", cache.folder / "items/notes.txt", cache.folder / "indexes/notes.txt"]
    for path in (*own, cache.folder / f"items/{'a' * 24}.sqlite", cache.folder / f"scores/{'a' * 24}/old.json"):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("text")
    retriever = opened(docs, "hybrid")
    assert cited(retriever)
    files = [path for path in cache.folder.rglob("*") if path.is_file() and path.stat().st_size]
    assert {path for path in files if others_can_read(path, cache.folder)} == set(own)
    retriever.save(tmp_path / "model")
    assert all(others_can_read(path, tmp_path / "model") for path in (tmp_path / "model").rglob("*"))
