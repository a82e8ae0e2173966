"""The baseline for `general`: three pages by TF-IDF, their best three sentences by MiniLM, and one pass of NLI.

Each sentence is embedded and read under its page's title.
"""

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

from claimlab.data.labels import output_stances
from claimlab.evidence.archive import read_pages
from claimlab.networks.network import Network
from claimlab.records import VERIFICATION_LABELS, Evidence
from claimlab.settings import MINILM
from claimlab.text.premises import premise
from claimlab.text.sentences import split_sentences

NLI = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"


def stance_logits(network, pairs):
    stances = output_stances(network.spec.outputs)
    return network.run(pairs, 512, None)[:, [stances.index(one) for one in VERIFICATION_LABELS]]


def library_parts():
    """The two models as a plain script runs them, which is what is timed."""
    from sentence_transformers import CrossEncoder, SentenceTransformer

    embedder, nli = SentenceTransformer(MINILM, device="cpu"), CrossEncoder(NLI, device="cpu")
    # This checkpoint is stored in fp16, which a CPU would only emulate.
    nli.float()
    order = [nli.config.label2id[name] for name in ("entailment", "contradiction", "neutral")]
    return embedder.encode, lambda pairs: nli.predict(pairs, batch_size=8)[:, order]


def int8_parts(runtime):
    """The same as `general` runs them, so that a difference in score is one of design."""
    embedder, nli = Network.frozen(MINILM, "embed", runtime, True), Network.frozen(NLI, "cross", runtime, True)
    return lambda texts: embedder.run(texts, 128, None), lambda pairs: stance_logits(nli, pairs)


class PlainScript:
    def __init__(self, archive, embed, read):
        self.embed, self.read = embed, read
        if archive:
            self.pages = list(read_pages(archive))
            self.tfidf = TfidfVectorizer(stop_words="english", sublinear_tf=True)
            self.matrix = self.tfidf.fit_transform(
                " ".join([one.title, *(text for _, text in one.sentences)]) for one in self.pages
            )

    def _sentences(self, claim, given):
        if given:
            texts = split_sentences(given[0].text) if len(given) == 1 else [one.text for one in given]
            return [Evidence("", line, text) for line, text in enumerate(texts)]
        best = np.argsort(-(self.matrix @ self.tfidf.transform([claim]).T).toarray().ravel())[:3]
        return [self.pages[page].evidence(at, 0) for page in best for at in range(len(self.pages[page].sentences))]

    def answer(self, claims):
        """Each claim's logits, and the sentences in order of similarity."""
        found = []
        for claim, given in zip(claims.texts, claims.found, strict=True):
            sentences = self._sentences(claim, given)
            vectors = self.embed([claim, *(premise([one]) for one in sentences)])
            found.append([sentences[at] for at in np.argsort(-vectors[1:] @ vectors[0])])
        pairs = [(premise(some[:3]), claim) for some, claim in zip(found, claims.texts, strict=True)]
        return self.read(pairs), found
