"""Claims per second from one fine-tuned encoder: claimlab's backends beside the usual libraries."""

import tempfile

import numpy as np
import transformers
from safetensors.numpy import load_file
from sentence_transformers import SentenceTransformer

import claimlab
from benchmarks import common
from benchmarks.common import contest_run, fold_zero, row, timed
from claimlab.evaluation.metrics import metric
from claimlab.settings import MINILM

BACKENDS = ("torch", "onnx", "onnx-int8")


def main():
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    task, _, held = fold_zero()
    run = contest_run(*BACKENDS[1:])
    network = run / "model/scorers/encoder/fold0/network"
    head = load_file(network / "head.safetensors")
    with tempfile.TemporaryDirectory() as folder:
        transformers.AutoModel.from_pretrained(network).save_pretrained(folder)
        transformers.AutoTokenizer.from_pretrained(MINILM, model_max_length=48).save_pretrained(folder)
        sentences = SentenceTransformer(folder, device="cpu")
        pipeline = transformers.pipeline("feature-extraction", folder, device="cpu")

    def through_head(embeddings):
        return (np.asarray(embeddings) @ head["weight"].T + head["bias"]).argmax(1)

    def with_pipeline(texts):
        lengths = map(len, pipeline.tokenizer(texts, truncation=True)["input_ids"])
        states = pipeline(texts, batch_size=32, truncation=True, return_tensors=True)
        return through_head([one[0, :length].mean(0).numpy() for one, length in zip(states, lengths, strict=True)])

    contenders = {
        "pipeline": with_pipeline,
        "sentence-transformers": lambda texts: through_head(sentences.encode(texts)),
    }
    for backend in BACKENDS:
        model = claimlab.load(run, backend=backend)
        contenders[f"claimlab {backend}"] = lambda texts, m=model: task.encode([one.label for one in m.predict(texts)])
    results = {}
    for name, answer in contenders.items():
        answer(held.texts[:64])
        results[name] = timed(lambda answer=answer: answer(held.texts))
    peer = min(results["pipeline"][0], results["sentence-transformers"][0])
    row("contender", "claims per second", "times the faster peer", "macro-F1")
    for name, (seconds, answers) in results.items():
        row(name, round(len(held) / seconds), peer / seconds, f"{metric(task, task.encode(held.labels), answers):.4f}")
    for backend in BACKENDS:
        one_claim = ["predict", f"ckpt={run}", f"backend={backend}", "text=Paris is not in France."]
        row(f"cold start, {backend}, seconds", min(common.claimlab(*one_claim)[0] for _ in range(2)))


if __name__ == "__main__":
    main()
