import json
import shutil
import sqlite3
import subprocess
import sys

import numpy as np
import pytest
import torch
from sklearn.metrics import f1_score
from support import CLAIMS, PAGES, ROOT, TEST, fitted_scorers, metrics, read_csv, read_jsonl, run

import claimlab
from claimlab import ClaimlabError
from claimlab.cache import Cache
from claimlab.experiments.comparison import compare
from claimlab.model.model import claims_of

TEXTS = ["Paris is not in France.", "Rome is popular with cyclists.", "Quarks are small."]


def probabilities(verdicts):
    return np.array([list(verdict.probabilities.values()) for verdict in verdicts])


def trained_afresh(figures):
    return sorted(name for name, facts in figures["fits"].items() if not facts["from_cache"])


@pytest.mark.parametrize("name", ["plain_run", "reader_run"])
def test_the_score_and_test_predictions_are_the_saved_models(name, request):
    folder = request.getfixturevalue(name)
    held, test = read_csv(folder / "held_out.csv"), read_csv(folder / "test_predictions.csv")
    expected = f1_score([row["truth"] for row in held], [row["label"] for row in held], average="macro")
    assert (metrics(folder)["metric"], metrics(folder)["score"]) == ("macro_f1", pytest.approx(expected))
    verdicts = claimlab.load(folder).predict([row["claim"] for row in read_csv(TEST)])
    assert [row["id"] for row in test] == [row["id"] for row in read_csv(TEST)]
    assert [float(row["confidence"]) for row in test] == pytest.approx([one.confidence for one in verdicts], abs=0.03)


def test_only_a_scorers_own_settings_retrain_it(tiny, tmp_path):
    def train(out, **changes):
        return trained_afresh(claimlab.train(tmp_path / out, cache=tmp_path / "cache", **tiny | changes))

    assert train("first") == ["encoder/fold0", "linear/fold0"]
    assert train("blend", blend={"weight": 0.2, "bias": True}, evidence={"archive": PAGES}) == []
    assert train("seed", seed=1) == ["encoder/fold0"]
    assert train("C", linear=tiny["linear"] | {"C": 1}) == ["linear/fold0"]
    (tmp_path / "edited.csv").write_text(CLAIMS.read_text().replace("Paris", "Lyon"))
    assert train("data", data={"train": tmp_path / "edited.csv"}) == ["encoder/fold0", "linear/fold0"]
    weights = "model/scorers/encoder/fold0/network/model.safetensors"
    assert (tmp_path / "first" / weights).samefile(tmp_path / "blend" / weights)


def test_seeds_are_averaged_and_each_is_cached(tiny, tmp_path):
    def train(out, **changes):
        figures = claimlab.train(tmp_path / out, cache=tmp_path / "cache", **tiny | changes)
        return trained_afresh(figures), probabilities(claimlab.load(tmp_path / out).predict(TEXTS))

    (_, first), (_, second) = train("first"), train("second", seed=1)
    trained, both = train("both", blend={"seeds": 2})
    assert trained == [] and abs(first - second).max() > 1e-3
    np.testing.assert_allclose(both, (first + second) / 2, atol=1e-5)
    # Runs of different seeds share no member, or the leaderboard would take them for steadier than they are.
    assert train("other", seed=1, blend={"seeds": 2})[0] == ["encoder/fold0-seed2", "encoder/fold0-seed3"]


def test_damage_in_the_cache_is_rebuilt(tiny, tmp_path):
    cache = tmp_path / "cache"
    first = claimlab.train(tmp_path / "first", cache=cache, **tiny)
    for path in [*cache.rglob("*.safetensors"), *cache.rglob("*.sqlite")]:
        path.write_bytes(b"x" * 200)
    second = claimlab.train(tmp_path / "second", cache=cache, **tiny)
    assert (len(trained_afresh(second)), second["scorers"]) == (2, first["scorers"])
    # The first run's weights were links to the damaged files. Its own command mends it.
    assert claimlab.train(tmp_path / "first", cache=cache, **tiny)["score"] == first["score"]
    assert claimlab.load(tmp_path / "first").predict(TEXTS) == claimlab.load(tmp_path / "second").predict(TEXTS)


def test_an_altered_item_is_computed_again(tmp_path):
    items, asked = Cache(tmp_path).items("source"), []

    def doubled(numbers):
        asked.extend(numbers)
        yield [2 * number for number in numbers]

    assert items.complete([1, 2, 1], doubled) == [2, 4, 2]
    with sqlite3.connect(items.path) as connection:
        connection.execute("UPDATE items SET value = '5' WHERE value = '4'")
    assert (items.complete([2, 1, 3], doubled), asked) == ([4, 2, 6], [1, 2, 2, 3])


def test_a_folder_resumes_its_own_config_and_refuses_another(tiny, plain_run):
    before = (plain_run / "metrics.json").stat().st_mtime_ns
    assert claimlab.train(plain_run, **tiny) == metrics(plain_run)
    with pytest.raises(ClaimlabError, match="differs in blend.weight"):
        claimlab.train(plain_run, **tiny, blend={"weight": 0.1})
    assert (plain_run / "metrics.json").stat().st_mtime_ns == before


def test_all_folds_refit_and_a_users_own_labels(tiny, tmp_path):
    own = CLAIMS.read_text().replace("SUPPORTS", "waar").replace("REFUTES", "onwaar").replace("NOT ENOUGH INFO", "1")
    (tmp_path / "own.csv").write_text(own)
    settings = tiny | {
        "data": {"train": tmp_path / "own.csv", "n_folds": 3},
        "folds": "all",
        "evidence": {"archive": PAGES},
    }
    figures = claimlab.train(tmp_path / "folds", cache=tmp_path / "cache", **settings)
    assert [row["id"] for row in read_csv(tmp_path / "folds/held_out.csv")] == [row["id"] for row in read_csv(CLAIMS)]
    assert (figures["labels"], "points" in figures) == (["1", "onwaar", "waar"], False)
    refitted = claimlab.train(tmp_path / "refit", cache=tmp_path / "cache", **settings, refit=True)
    assert (refitted["score"], trained_afresh(refitted)) == (figures["score"], ["encoder/all", "linear/all"])
    assert [len(claimlab.load(tmp_path / name).scorers["encoder"]) for name in ("folds", "refit")] == [3, 1]
    assert len(fitted_scorers(tmp_path / "cache")) == 8


def test_a_moved_model_cites_evidence_with_no_network_and_no_cache(tiny, tiny_models, tmp_path):
    source = {name: shutil.copytree(folder, tmp_path / "gone" / name) for name, folder in tiny_models.items()}
    archive = shutil.copy(PAGES, tmp_path / "gone")
    models = {
        "encoder": {"model": source["encoder"]},
        "linear": {"embedding": source["encoder"]},
        "nli": {"model": source["nli"]},
    }
    claimlab.train(tmp_path / "gone/run", cache=tmp_path / "gone/cache", **tiny | models, evidence={"archive": archive})
    expected = [verdict.as_json() for verdict in claimlab.load(tmp_path / "gone/run").predict(TEXTS)]
    shutil.copytree(tmp_path / "gone/run/model", tmp_path / "moved")
    shutil.rmtree(tmp_path / "gone")
    (tmp_path / "in.csv").write_text("claim\n" + "\n".join(TEXTS))
    offline = {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "empty"), "XDG_CACHE_HOME": str(tmp_path / "empty")}
    run("predict.py", "ckpt=moved", "input=in.csv", "output=out.jsonl", cwd=tmp_path, env=offline)
    rows = read_jsonl(tmp_path / "out.jsonl")
    assert [row | {"id": ""} for row in rows] == [row | {"id": ""} for row in expected]
    assert rows[0]["evidence"][0] == {"page": "Paris", "line": 0, "text": "Paris is the capital city of France."}
    assert [row["basis"] for row in rows] == ["evidence", "evidence", "wording"]


def test_the_archive_can_be_swapped_or_evidence_given(reader_run, tmp_path):
    (tmp_path / "Quarks.txt").write_text("Quarks are very small.")
    swapped = claimlab.load(reader_run, archive=tmp_path).predict(TEXTS)
    assert [[found.page for found in verdict.evidence] for verdict in swapped] == [[], [], ["Quarks"]]
    [given] = claimlab.load(reader_run).predict(TEXTS[:1], evidence=["Rome is old."])
    assert ([found.text for found in given.evidence], given.basis) == (["Rome is old."], "evidence")


def test_an_evidence_column_replaces_retrieval(tiny, tiny_models, tmp_path, cli):
    rows = [{"claim": f"claim {n}", "proof": "rome" if n % 2 else "paris", "label": "AB"[n % 2]} for n in range(100)]
    (tmp_path / "pairs.jsonl").write_text("\n".join(map(json.dumps, rows)))
    data = {"train": tmp_path / "pairs.jsonl", "columns": {"evidence": "proof"}}
    reader = {"model": tiny_models["encoder"], "max_epochs": 8, "optimizer": {"lr": 0.01}}
    assert claimlab.train(tmp_path / "run", **tiny | {"data": data}, reader=reader)["score"] == 1
    cli("evaluate", "ckpt=run", "input=pairs.jsonl", "output=figures.json")
    assert json.loads((tmp_path / "figures.json").read_text())["score"] == 1


@pytest.mark.parametrize(
    "name", ["manifest.json", "scorers/encoder/fold0/network/model.safetensors", "index/*/meta.json"]
)
def test_a_damaged_model_names_the_file(reader_run, tmp_path, name):
    copy = shutil.copytree(reader_run / "model", tmp_path / "model")
    file = next(copy.glob(name))
    file.write_bytes(file.read_bytes()[:-9])
    with pytest.raises(ClaimlabError, match=f"damaged: {file} "):
        claimlab.load(copy)


def test_a_later_format_is_refused(tmp_path):
    (tmp_path / "manifest.json").write_text('{"format_version": 99}')
    with pytest.raises(ClaimlabError, match="format 99.*Upgrade"):
        claimlab.load(tmp_path)


def test_a_checkpoint_predicts_with_its_encoder_alone(plain_run, caplog):
    held = read_jsonl(plain_run / "held_out.jsonl")
    verdicts = claimlab.load(plain_run / "checkpoints/encoder-fold0.ckpt").predict([row["text"] for row in held])
    assert probabilities(verdicts) == pytest.approx(np.array([row["scorers"]["encoder"] for row in held]), abs=1e-5)
    assert "encoder alone" in caplog.text


def test_a_student_learns_from_a_teacher_that_never_saw_its_held_out_rows(tiny, plain_run, tmp_path):
    student = claimlab.train(tmp_path / "student", **tiny, distill={"teacher": plain_run, "weight": 1})
    assert trained_afresh(student) == ["encoder/fold0"]
    assert student["scorers"]["encoder"]["score"] > 0.5
    # A teacher that learnt the first two labels swapped. Only a student that heeds it can be this wrong.
    swapped = CLAIMS.read_text().replace("SUPPORTS", "@").replace("REFUTES", "SUPPORTS").replace("@", "REFUTES")
    header, *rows = CLAIMS.read_text().splitlines(keepends=True)
    for name, lines in {"swapped": swapped.splitlines(keepends=True)[1:150], "a": rows[:149], "b": rows[149:]}.items():
        (tmp_path / f"{name}.csv").write_text(header + "".join(lines))
    liar, honest = (
        {"data": {"train": tmp_path / name, "validation": tmp_path / "b.csv"}} for name in ("swapped.csv", "a.csv")
    )
    claimlab.train(tmp_path / "liar", **tiny | liar)
    misled = claimlab.train(tmp_path / "misled", **tiny | honest, distill={"teacher": tmp_path / "liar", "weight": 1})
    assert misled["scorers"]["encoder"]["f1"]["SUPPORTS"] < 0.3 < misled["scorers"]["linear"]["f1"]["SUPPORTS"]
    with pytest.raises(ClaimlabError, match="trained on rows that would score its student"):
        claimlab.train(tmp_path / "leaky", **tiny, distill={"teacher": plain_run}, folds=[1])


def test_comparison_pools_seeds_and_refuses_other_rows(tiny, plain_run, tmp_path):
    changes = {
        "seed": {"seed": 1},
        "weak": {"optimizer": {"lr": 1e-7}, "blend": {"weight": 1}},
        "other": {"folds": [1]},
    }
    for name, change in changes.items():
        claimlab.train(tmp_path / name, **tiny | change)
    pooled, weak = compare([plain_run, tmp_path / "seed", tmp_path / "weak"]).standings
    assert pooled.score.value == pytest.approx((metrics(plain_run)["score"] + metrics(tmp_path / "seed")["score"]) / 2)
    assert (pooled.verdict, weak.verdict, weak.settings) == (
        "leader",
        "worse",
        {"optimizer.lr": 1e-7, "blend.weight": 1},
    )
    with pytest.raises(ClaimlabError, match="different rows"):
        compare([plain_run, tmp_path / "other"])


def test_onnx_agrees_needs_no_torch_and_a_bad_export_is_refused(reader_run, cli, tmp_path):
    folder = shutil.copytree(reader_run, tmp_path / "run")
    with pytest.raises(ClaimlabError, match="claimlab export"):
        claimlab.load(folder, backend="onnx").predict(TEXTS)
    cli("export", "ckpt=run")
    exported, original = (claimlab.load(folder, backend=backend).predict(TEXTS) for backend in ("onnx", "torch"))
    assert probabilities(exported) == pytest.approx(probabilities(original), abs=0.03)
    script = "import sys; from claimlab.cli.main import main; main('predict'); "
    script += "print({'torch', 'lightning'} & set(sys.modules))"
    command = [sys.executable, "-c", script, "ckpt=run", "backend=onnx", f"text={TEXTS[0]}"]
    assert subprocess.run(command, capture_output=True, text=True, check=True).stdout.endswith("set()\n")
    cli("export", "ckpt=run", "backend=onnx-int8", "min_agreement=0.8", "max_loss=0.2")
    assert len(claimlab.load(folder, backend="onnx-int8").predict(TEXTS)) == 3


def test_an_export_that_disagrees_is_not_kept(plain_run, cli, tmp_path, monkeypatch):
    from claimlab.networks.text_model import TextModel

    folder, forward = shutil.copytree(plain_run, tmp_path / "run"), TextModel.forward
    monkeypatch.setattr(TextModel, "forward", lambda model, *x: forward(model, *x) * (1 if model.packed else -1))
    with pytest.raises(SystemExit, match="export is refused"):
        cli("export", "ckpt=run")
    assert not list(folder.rglob("*.onnx"))


# On a CPU with bf16, torch reads pairs in it.
@pytest.mark.parametrize(("backend", "tolerance"), [("torch", 0.03), ("onnx", 1e-4)])
@pytest.mark.parametrize("version", [1, 2, 3])
def test_a_run_saved_in_any_format_still_opens(tmp_path, version, backend, tolerance):
    fixture = shutil.copytree(ROOT / f"tests/fixtures/format{version}", tmp_path / "run")
    expected = read_jsonl(fixture / "expected.jsonl")
    verdicts = claimlab.load(fixture, backend=backend).predict([row["text"] for row in expected])
    for verdict, row in zip(verdicts, expected, strict=True):
        assert (verdict.basis, verdict.as_json()["evidence"]) == (row["basis"], row["evidence"])
        assert verdict.probabilities == pytest.approx(row["probabilities"], abs=tolerance)
    assert compare([fixture]).standings[0].score.value == pytest.approx(metrics(fixture)["score"])
    assert len(claimlab.load(fixture / "checkpoints/encoder-fold0.ckpt").predict(TEXTS)) == 3


def test_a_refit_trains_as_long_as_the_folds_found_best(tiny, tmp_path):
    stopping = {"checkpoint": {"keep": "best_f1", "patience": 2}, "trainer": tiny["trainer"] | {"max_epochs": 40}}
    fits = claimlab.train(tmp_path, **tiny | stopping, refit=True)["fits"]
    best = max((point for point in fits["encoder/fold0"]["curve"] if "val_f1" in point), key=lambda one: one["val_f1"])
    # A fold has 10 steps an epoch, and all rows have 12.
    kept = torch.load(tmp_path / "checkpoints/encoder-all.ckpt", weights_only=True)
    assert kept["global_step"] == best["step"] // 10 * 12 < 40 * 12


@pytest.mark.parametrize("precision", ["32-true", "bf16-mixed"])
def test_prediction_takes_the_precision_of_training(tiny, tmp_path, precision, monkeypatch):
    settings = {"trainer": {"precision": precision, "max_epochs": 1}, "evidence": {"archive": PAGES}}
    claimlab.train(tmp_path, **tiny | settings | {"encoder": {"model": None}})
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: precision == "32-true")
    verdicts = claimlab.load(tmp_path).predict([row["claim"] for row in read_csv(TEST)])
    written = [float(row["confidence"]) for row in read_csv(tmp_path / "test_predictions.csv")]
    assert [verdict.confidence for verdict in verdicts] == pytest.approx(written, abs=1e-5)


def test_a_reader_alone_says_when_it_has_nothing_to_go_on(tiny, tiny_models, cli):
    alone = {"encoder": {"model": None}, "linear": {"embedding": None, "words": False}, "evidence": {"archive": PAGES}}
    claimlab.train("run", **tiny | alone, reader={"model": tiny_models["encoder"]})
    [verdict] = claimlab.load("run").predict(["Quarks are small."])
    assert (verdict.label, verdict.basis) == ("NOT ENOUGH INFO", "nothing")
    assert "nothing to go on" in cli("predict", "ckpt=run", "text=Quarks are small.").out


def test_the_frozen_nli_model_can_judge_given_evidence_and_leave_searched_evidence_alone(tiny, tmp_path):
    for name, judges in (("stacked", False), ("judged", True)):
        nli = tiny["nli"] | {"judges_given": judges}
        claimlab.train(tmp_path / name, **tiny | {"nli": nli}, evidence={"archive": PAGES})
    stacked, judged = (claimlab.load(tmp_path / name) for name in ("stacked", "judged"))
    texts = [row["claim"] for row in read_csv(CLAIMS)[:40]]
    assert judged.predict(texts) == stacked.predict(texts)
    given = texts[::-1]
    own = judged.consider(claims_of(texts, given)).scores["nli"]
    assert probabilities(judged.predict(texts, given)).argmax(axis=1).tolist() == own.predicted.tolist()
    assert probabilities(stacked.predict(texts, given)).argmax(axis=1).tolist() != own.predicted.tolist()
    # This tiny model knows nothing, and the held-out rows have shown that.
    assert probabilities(judged.predict(texts, given)).max() < own.confidence.max() - 0.1
