"""Fine-tuning a verifier from the command line, and published checkers as `ckpt=`, on tiny real networks."""

import json
import shutil
from pathlib import Path

import pytest
import yaml
from support import CLAIMS, PAGES, TEST, metrics, read_csv, trials

import claimlab
from claimlab.cli.trial import DEMO
from claimlab.data.dataset import read_dataset
from claimlab.experiments.starting import recipe_of
from claimlab.settings import Recipe

NEI = "NOT ENOUGH INFO"


@pytest.fixture
def search(tiny_models):
    return [f"evidence.embedder={tiny_models['encoder']}", f"evidence.reranker={tiny_models['reranker']}"]


@pytest.fixture
def tune(cli, tiny_models, search):
    tiny = [f"verifier.model={tiny_models['nli']}", "verifier.max_tokens=64", *search]
    return lambda *arguments: cli("train", "experiment=tune", "logger=none", *tiny, *arguments)


def write_pairs(name, rows, spelling=None):
    lines = [
        {
            "claim": row["claim"],
            "evidence": f"Note {row['claim']}",
            "label": (spelling or {}).get(row["label"], row["label"]),
        }
        for row in rows
    ]
    Path(name).write_text("".join(json.dumps(line) + "\n" for line in lines))


def test_a_sweep_shows_the_untuned_model_and_its_trials_keep_the_search(tune, cli):
    write_pairs("pairs.jsonl", read_csv(CLAIMS))
    said = tune(
        "-m",
        "data.train=pairs.jsonl",
        "optimizer.lr=1e-9,0.01",
        "trainer.max_epochs=10",
        "verifier.sentences=4",
        "out=sweep",
    ).out
    assert said.count("untuned.csv") == 2 and "optimizer.lr=0.01" in said  # Its name, and its file.
    still, learnt = sorted(trials(Path("sweep")), key=lambda run: metrics(run)["score"])
    assert abs(metrics(still)["adaptation"]["difference"]) < 0.05
    assert metrics(learnt)["adaptation"]["difference_interval"][0] > 0
    assert "untuned" in (learnt / "report.html").read_text()
    model = claimlab.load(learnt, archive=PAGES)
    assert (model.retriever.settings.method, model.retriever.settings.int8) == ("hybrid", True)
    asked = ["predict", f"ckpt={learnt}", f"evidence.archive={PAGES}", "text=Paris is in France.", "format=jsonl"]
    assert len(json.loads(cli(*asked).out)["evidence"]) == 5
    assert len(json.loads(cli(*asked, "evidence=bm25", "evidence.top_k=1").out)["evidence"]) == 1
    with pytest.raises(SystemExit, match="no setting evidence.topk"):
        cli(*asked, "evidence.topk=1")
    tune("data.train=pairs.jsonl", f"init={learnt}", "optimizer.lr=1e-9", "out=again")
    assert metrics("again")["score"] == pytest.approx(metrics(learnt)["score"], abs=0.05)
    assert json.loads(Path("again/run.json").read_text())["settings"]["verifier.sentences"] == 4
    cli("export", f"ckpt={learnt}", "format=huggingface", "output=hub")
    assert json.loads(Path("hub/config.json").read_text())["id2label"]["1"] == "REFUTES"


def test_files_of_two_and_of_three_labels_train_together_and_each_has_a_score(tune):
    rows = read_csv(CLAIMS)
    write_pairs("three.jsonl", rows[::2])
    write_pairs("two.jsonl", rows[1::2], {"SUPPORTS": "supported", "REFUTES": "unsupported", NEI: "unsupported"})
    fast = ["optimizer.lr=0.01", "verifier.train=all", "trainer.max_epochs=8"]
    said = tune("data.train=[three.jsonl,two.jsonl]", "data.weights=[1,2]", *fast, "out=run").out
    result, held_out = metrics("run"), read_csv("run/held_out.csv")
    assert list(result["files"]) == ["three", "two"] and "No row of two is refuted" in said
    # A refuted claim of the second file is answered REFUTES, which is right there.
    only_two = {row["claim"] for row in rows[1::2] if row["label"] == "REFUTES"}
    assert "REFUTES" in {row["label"] for row in held_out if row["text"] in only_two}
    assert result["accuracy"] > sum(row["label"] == row["truth"] for row in held_out) / len(held_out)


def test_a_file_gives_only_its_share_of_rows_and_a_larger_sample_holds_out_the_same(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    labels = 20 * ["SUPPORTS", "SUPPORTS", "REFUTES", NEI]
    write_pairs("pairs.jsonl", [{"claim": f"Shop {at} is open.", "label": one} for at, one in enumerate(labels)])

    def taken(**limits):
        own = {"file": "pairs.jsonl", "supported_share": 0.25, "held_out_rows": 4, **limits}
        data = read_dataset(Recipe.model_validate({"data": {"sets": {"pairs": own}}}))
        held = data.held_out["fold0"]
        return data.claims.without(held), data.claims.take(held)

    (first, held), (second, held_again) = taken(rows=12), taken(rows=20)
    assert (len(first), len(second), len(held)) == (12, 20, 4)
    assert (first.labels.count("SUPPORTS"), second.labels.count("SUPPORTS")) == (3, 5)
    assert set(first.texts) < set(second.texts) and held.texts == held_again.texts


def test_an_archive_with_no_labels_is_enough(tune):
    said = tune(f"evidence.archive={DEMO / 'pages.csv'}", "generate.pairs=60", f"data.test={TEST}", "out=run").out
    assert "The score is on generated pairs" in said and Path("run/test_predictions.csv").is_file()
    assert claimlab.load("run").predict(["Velm was founded in 1950."])[0].basis == "evidence"
    assert yaml.safe_load(Path("run/config.yaml").read_text())["optimizer"]["lr"] == 5e-5


def test_only_a_run_with_no_labels_learns_slowly_and_only_unless_it_is_told_a_rate():
    bare = {"init": "general", "evidence": {"archive": str(PAGES)}}
    others = {}, {"optimizer": {"lr": 4e-4}}, {"data": {"train": str(CLAIMS)}}
    assert [recipe_of(bare | one).optimizer.lr for one in others] == [5e-5, 4e-4, 4e-4]


def test_labelled_answers_train_statement_by_statement_and_beside_pairs(tune, tiny_models):
    rows = [
        {
            "answer": f"{city} is a big city. {city} is not in Peru.",
            "contexts": [f"{city} is a big city."],
            "wrong": ["not in Peru"],
        }
        for city in (f"City{number}" for number in range(30))
    ]
    Path("answers.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    tune("data.train=answers.jsonl", f"verifier.model={tiny_models['encoder']}", "verifier.pooling=mean", "out=run")
    assert metrics("run")["unscored"] == ["REFUTES"] and "absent_labels" not in metrics("run")
    held_out = read_csv("run/held_out.csv")
    assert {(row["truth"], "Peru" in row["text"]) for row in held_out} == {("SUPPORTS", False), (NEI, True)}
    assert (
        claimlab.load("run")
        .scorers["verifier"][next(iter(metrics("run")["fits"])).split("/")[1]]
        .network.spec.marks_words
    )
    write_pairs("pairs.jsonl", read_csv(CLAIMS)[:60])
    for name, files in (("a", "[answers.jsonl,pairs.jsonl]"), ("b", "[pairs.jsonl,answers.jsonl]")):
        tune(f"data.train={files}", "verifier.train=none", "verifier.same_topic=null", f"out={name}")
        assert {row["basis"] for row in read_csv(f"{name}/held_out.csv")} == {"evidence"}
        assert set(metrics(name)["files"]) == {"answers", "pairs"}


def test_any_checker_stands_behind_the_search(cli, tiny_models, search):
    asked = ["predict", f"evidence.archive={PAGES}", *search, "text=Paris is in France.", "format=jsonl"]
    named = json.loads(cli(*asked, f"ckpt={tiny_models['checker']}").out)
    assert named["basis"] == "evidence" and named["probabilities"]["REFUTES"] < 1e-6
    with pytest.raises(SystemExit, match="task.label_map.LABEL_1=SUPPORTS"):
        cli(*asked, f"ckpt={tiny_models['unnamed']}")
    mapping = ["task.label_map.LABEL_1=SUPPORTS", "task.label_map.LABEL_0=unsupported"]
    assert json.loads(cli(*asked, f"ckpt={tiny_models['unnamed']}", *mapping).out) == named
    with pytest.raises(SystemExit, match="runs/frist is not there"):
        cli(*asked, "ckpt=runs/frist")


def test_a_reader_says_when_it_cannot_keep_a_head(cli, tiny_arguments, tiny_models):
    common = ["train", *tiny_arguments, "logger=none", "encoder=none", "fusion=none", f"evidence.archive={PAGES}"]
    assert "Keeping the trained head" in cli(*common, f"reader.model={tiny_models['checker']}", "out=a").err
    assert "is replaced, since its labels" in cli(*common, f"reader.model={tiny_models['unnamed']}", "out=b").err


def test_every_override_reaches_a_built_in_model(cli, tiny_models, search):
    """Also one that equals the default of another recipe."""
    adapt = {"adapt": {"base": "general"}, "encoder": {"model": None}}
    assert recipe_of(adapt).evidence.candidates > recipe_of(adapt | {"evidence": {"candidates": 8}}).evidence.candidates
    tuned = recipe_of({"init": "general-fast"})
    assert (tuned.init, tuned.verifier.train, tuned.verifier.sentences, tuned.encoder.model) == (None, "lora", 3, None)
    assert "train: lora" in cli("train", "init=general", "--cfg", "job").out
    assert "method: hybrid" in cli("train", "reader=general", "--cfg", "job").out
    write_pairs("pairs.jsonl", read_csv(CLAIMS)[:8])
    tiny = [f"verifier.model={tiny_models['nli']}", *search, "verifier.characters=900", "logger=none"]
    cli("train", "-m", "experiment=adapt", "adapt.base=general,general-fast", "data.train=pairs.jsonl", *tiny, "out=s")
    used = {
        tuple(state["settings"][key] for key in ("adapt.base", "verifier.sentences", "verifier.characters"))
        for state in trials("s").values()
    }
    assert used == {("general", 5, 900), ("general-fast", 3, 900)}


def test_not_supported_is_scored_as_that_by_evaluate_too(cli, tiny_models, search):
    write_pairs("two.jsonl", read_csv(CLAIMS)[:40], {"REFUTES": "unsupported", NEI: "unsupported"})
    asked = ["input=two.jsonl", "data.columns.evidence=evidence", f"ckpt={tiny_models['nli']}", *search]
    mapping = ["task.label_map.neutral=REFUTES", "task.label_map.contradiction=NEI"]
    for name, more in (("a.json", []), ("b.json", mapping)):
        cli("evaluate", *asked, *more, f"output={name}")
    first, swapped = (json.loads(Path(name).read_text()) for name in ("a.json", "b.json"))
    assert first["confusion"] == swapped["confusion"] and first["unscored"] == ["REFUTES"]
    assert first["score"] == pytest.approx((first["f1"]["SUPPORTS"] + first["f1"][NEI]) / 2)


def test_the_later_of_two_downloads_of_corrections_wins(tune):
    header = "claim,label,evidence,picked_by\n"
    rows = [f"Town{number} has a port.,SUPPORTS,Town{number} has a harbour.,editor\n" for number in range(30)]
    Path("monday.csv").write_text(header + "".join(rows[:20]))
    Path("tuesday.csv").write_text(header + rows[0].replace("SUPPORTS", "REFUTES") + "".join(rows[1:]))
    said = tune("data.train=[monday.csv,tuesday.csv]", "folds=all", "verifier.train=none", "out=run").out
    assert "20 claims are in a later file too" in said and "For 1 it has another label" in said
    truths = {row["text"]: row["truth"] for row in read_csv("run/held_out.csv")}
    assert (metrics("run")["rows"], truths["Town0 has a port."]) == (30, "REFUTES")


@pytest.mark.parametrize(
    ("labels", "answer"), [(("supported", "unsupported"), "unsupported"), (("SUPPORTS", "REFUTES"), NEI)]
)
def test_no_verdict_is_made_from_nothing(labels, answer, tiny_models, cli):
    rows = [row | {"label": labels[row["label"] != "SUPPORTS"]} for row in read_csv(CLAIMS)]
    write_pairs("pairs.jsonl", rows)
    alone = {"encoder": {"model": None}, "linear": {"embedding": None, "words": False}, "fusion": {"method": "none"}}
    data = {"train": "pairs.jsonl", "columns": {"evidence": "evidence"}}
    claimlab.train("run", data=data, reader={"model": tiny_models["encoder"]}, **alone)
    model = claimlab.load("run")
    nothing, given = model.predict(["Paris is in France."] * 2, ["", [{"text": "Paris is in France.", "source": "a"}]])
    assert (nothing.label, nothing.basis, given.basis) == (answer, "nothing", "evidence")


@pytest.mark.parametrize(
    ("config", "pooling"), [({"pooling_mode_cls_token": True}, "first"), ({"pooling_mode": "max"}, "max")]
)
@pytest.mark.parametrize("int8", [False, True])
def test_an_embedder_is_pooled_as_its_own_config_says(config, pooling, int8, tiny_models, tmp_path):
    import torch
    from transformers import AutoModel, AutoTokenizer

    from claimlab.networks.network import Network
    from claimlab.networks.runtime import Runtime

    folder = shutil.copytree(tiny_models["nli"], tmp_path / "embedder")
    (folder / "1_Pooling").mkdir()
    (folder / "1_Pooling/config.json").write_text(json.dumps({"pooling_mode_mean_tokens": False} | config))
    text = "paris is in france"
    with torch.no_grad():
        states = AutoModel.from_pretrained(folder)(**AutoTokenizer.from_pretrained(folder)(text, return_tensors="pt"))[
            0
        ][0]
    wanted = torch.nn.functional.normalize(states[0] if pooling == "first" else states.amax(0), dim=0)
    got = Network.frozen(str(folder), "embed", Runtime(), int8).run([text, "rome is in italy , not in peru"], 32, None)
    assert got[0] == pytest.approx(wanted.numpy(), abs=0.02)


def test_a_verifier_learns_from_a_teacher_which_way_a_claim_is_not_supported(tune):
    rows = read_csv(CLAIMS)
    write_pairs("three.jsonl", rows[:150])
    write_pairs("two.jsonl", rows[:150], {"REFUTES": NEI})
    write_pairs("held.jsonl", rows[150:])
    learning = ["data.validation=held.jsonl", "optimizer.lr=0.01", "trainer.max_epochs=10"]
    labels = "task.labels=[SUPPORTS,REFUTES,NOT ENOUGH INFO]"
    tune("data.train=three.jsonl", *learning, labels, "out=teacher")
    tune("data.train=two.jsonl", *learning, labels, "out=alone")
    tune("data.train=two.jsonl", *learning, labels, "distill.teacher=teacher", "distill.weight=0", "out=taught")
    assert metrics("taught")["score"] > metrics("alone")["score"] + 0.1
    with pytest.raises(SystemExit, match="trained on rows that would score its student"):
        tune("data.train=three.jsonl", labels, "distill.teacher=teacher", "out=leaky")
