import os
import sys

os.environ |= {"OMP_NUM_THREADS": "1", "WANDB_ERROR_REPORTING": "false", "WANDB_MODE": "offline"}

import pytest
from support import CAPITALS, CLAIMS, PAGES, TEST, WORTHY

import claimlab
from claimlab.cli.main import main
from claimlab.progress import log


@pytest.fixture(scope="session", autouse=True)
def private_home(tmp_path_factory):
    """Keeps the user's own score cache and W&B folders out of the tests. Downloaded models are shared."""
    from huggingface_hub import constants

    home = tmp_path_factory.mktemp("home")
    # The workers share prepared networks, which are slow to make and never changed.
    base = tmp_path_factory.getbasetemp()
    (networks := (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "networks").mkdir(exist_ok=True)
    (home / "claimlab").mkdir()
    (home / "claimlab/networks").symlink_to(networks)
    os.environ["HF_HOME"] = constants.HF_HOME
    own = ("XDG_CACHE_HOME", "XDG_STATE_HOME", "WANDB_DATA_DIR", "WANDB_CACHE_DIR")
    os.environ |= {name: str(home) for name in own}


@pytest.fixture(scope="session")
def tiny_models(tmp_path_factory):
    """A real two-layer BERT as an encoder, a reranker, and checkers of three labels or two. It knows the capitals."""
    import re

    import torch
    from transformers import BertConfig, BertForSequenceClassification, BertModel, BertTokenizer

    words = sorted(
        set(re.findall(r"\w+|[.,?:]", " ".join(path.read_text().lower() for path in CAPITALS.glob("*.?sv"))))
    )
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *(word for word in words if not word.isdigit())]
    tokenizer = BertTokenizer(vocab={word: index for index, word in enumerate(vocabulary)})
    size = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 64}
    heads = {"encoder": None, "nli": ["neutral", "contradiction", "entailment"], "reranker": ["relevant"]}
    heads |= {"checker": ["not_entailment", "entailment"], "unnamed": ["LABEL_0", "LABEL_1"]}
    folders = {}
    for name, labels in heads.items():
        torch.manual_seed(0)
        named = {"id2label": dict(enumerate(labels)), "initializer_range": 0.3} if labels else {}
        config = BertConfig(vocab_size=len(vocabulary), max_position_embeddings=160, **size, **named)
        folders[name] = str(tmp_path_factory.mktemp(name))
        (BertForSequenceClassification if labels else BertModel)(config).save_pretrained(folders[name])
        tokenizer.save_pretrained(folders[name])
    return folders


@pytest.fixture(scope="session")
def tiny(tiny_models):
    """Settings for `claimlab.train` that learn the capitals in a moment."""
    return {
        "data": {"train": CLAIMS, "test": TEST},
        "encoder": {"model": tiny_models["encoder"], "batch_size": 16},
        "linear": {"embedding": tiny_models["encoder"]},
        "nli": {"model": tiny_models["nli"]},
        "optimizer": {"lr": 0.005},
        "trainer": {"precision": "32-true", "max_epochs": 6},
    }


@pytest.fixture
def tiny_arguments(tiny_models, tmp_path):
    """The same for the command line, with a cache of the test's own."""
    encoder = tiny_models["encoder"]
    models = [f"encoder.model={encoder}", f"linear.embedding={encoder}", f"nli.model={tiny_models['nli']}"]
    return [*models, f"data.train={CLAIMS}", f"cache={tmp_path / 'cache'}", "trainer.precision=32-true"]


@pytest.fixture(scope="session")
def plain_run(tiny, tmp_path_factory):
    out = tmp_path_factory.mktemp("plain")
    claimlab.train(out, **tiny)
    return out


@pytest.fixture(scope="session")
def reader_run(tiny, tiny_models, tmp_path_factory):
    out = tmp_path_factory.mktemp("reader")
    reader = {"model": tiny_models["encoder"], "optimizer": {"lr": 0.01}}
    claimlab.train(out, **tiny, evidence={"archive": PAGES, "reranker": tiny_models["reranker"]}, reader=reader)
    return out


@pytest.fixture(scope="session")
def worthy():
    """Check-worthiness with a linear model alone."""
    return {
        "task": {"name": "checkworthy", "metric": "f1", "positive": "Yes", "labels": ["No", "Yes"]},
        "data": {"train": WORTHY},
        "encoder": {"model": None},
        "linear": {"embedding": None},
        "blend": {"bias": False},
    }


@pytest.fixture
def cli(capsys, monkeypatch, tmp_path):
    """Runs a `claimlab` command in this process, from an empty folder, and returns what it printed."""
    monkeypatch.chdir(tmp_path)

    def command(*arguments):
        monkeypatch.setattr(sys, "argv", ["claimlab", *map(str, arguments)])
        capsys.readouterr()
        try:
            main()
        finally:
            log.handlers.clear()
            log.propagate = True
        return capsys.readouterr()

    return command
