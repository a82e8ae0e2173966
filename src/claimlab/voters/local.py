"""A Hugging Face language model in this process."""

import copy
from collections.abc import Sequence
from importlib.util import find_spec
from itertools import groupby
from os.path import commonprefix
from typing import Any

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer, BitsAndBytesConfig
from transformers.cache_utils import DynamicLayer, DynamicSlidingWindowLayer

from claimlab.networks.pretrained import loading, source_arguments
from claimlab.networks.runtime import Runtime
from claimlab.records import ClaimlabError
from claimlab.settings import VoterSettings
from claimlab.voters.prompt import Reply, letter_shares, letters_for

ROWS_PER_BATCH = 32
_SHAREABLE = (DynamicLayer, DynamicSlidingWindowLayer)
# Starting the answer for the model keeps even a small one to JSON.
OPENING = '{"candidate_text":'


class LocalModel:
    def __init__(self, voter: VoterSettings, runtime: Runtime, may_download: bool = True) -> None:
        name, self.max_new_tokens = str(voter.model), voter.max_new_tokens
        # Even a folder can name a model on the hub, as an adapter does.
        source: dict[str, Any] = source_arguments(name) | {"local_files_only": not may_download}
        options: dict[str, Any] = {"dtype": torch.bfloat16 if runtime.precision == "bf16-mixed" else torch.float32}
        if voter.load_in_4bit:
            if not find_spec("bitsandbytes"):
                raise ClaimlabError("load_in_4bit needs the 4bit extra: pip install '.[4bit]'.")
            four_bits = BitsAndBytesConfig(
                load_in_4bit=True, bnb_4bit_quant_type="nf4", bnb_4bit_compute_dtype=options["dtype"]
            )
            options |= {"quantization_config": four_bits, "device_map": runtime.torch_device}
        with loading(name):
            self.tokenizer: Any = AutoTokenizer.from_pretrained(**source)
            model: Any = AutoModelForCausalLM.from_pretrained(**source, **options)
        self.model = model if voter.load_in_4bit else model.to(runtime.torch_device)
        if not self.tokenizer.chat_template:
            raise ClaimlabError(f"{name} has no chat template. Choose an instruction-tuned model.")

    def _ids(self, prompt: str, opening: str = "") -> list[int]:
        messages = [{"role": "user", "content": prompt}]
        chat = self.tokenizer.apply_chat_template(messages, add_generation_prompt=True, tokenize=False)
        return self.tokenizer(chat + opening, add_special_tokens=False)["input_ids"]

    def _tensor(self, rows: list[list[int]]) -> torch.Tensor:
        return torch.tensor(rows, device=self.model.device)

    @torch.inference_mode()
    def reply(self, prompt: str, labels: Sequence[str]) -> Reply:
        ids = self._tensor([self._ids(prompt, OPENING)])
        if ids.shape[1] + self.max_new_tokens > getattr(self.model.config, "max_position_embeddings", 2**20):
            return Reply.without_answer("too long")
        options = {"attention_mask": torch.ones_like(ids), "do_sample": False, "max_new_tokens": self.max_new_tokens}
        written = self.model.generate(ids, **options)[0, ids.shape[1] :]
        text = OPENING + self.tokenizer.decode(written, skip_special_tokens=True)
        return Reply(text, "truncated" if len(written) == self.max_new_tokens else "stop")

    @torch.inference_mode()
    def label_probabilities(self, prompts: Sequence[str], labels: Sequence[str]) -> list[list[float] | None]:
        letters = [self.tokenizer(letter, add_special_tokens=False)["input_ids"][-1] for letter in letters_for(labels)]
        rows = [self._ids(prompt) for prompt in prompts]
        # The question is most of each prompt and the same in all, so it is read once.
        shared = min(len(commonprefix(rows)), min(map(len, rows)) - 1)
        read = self.model(self._tensor([rows[0][:shared]]), logits_to_keep=1, use_cache=True)
        question = getattr(read, "past_key_values", None)
        # Linear attention keeps a running state, which cannot be copied for each row of a batch.
        if question is None or any(type(layer) not in _SHAREABLE for layer in question.layers):
            return [self._shares(self.model(self._tensor([row]), logits_to_keep=1), letters)[0] for row in rows]
        answers: list[list[float] | None] = [None] * len(rows)
        by_length = sorted(range(len(rows)), key=lambda row: len(rows[row]))
        for _, same_length in groupby(by_length, key=lambda row: len(rows[row])):
            numbers = list(same_length)
            for batch in (numbers[at : at + ROWS_PER_BATCH] for at in range(0, len(numbers), ROWS_PER_BATCH)):
                past = copy.deepcopy(question)
                past.batch_repeat_interleave(len(batch))
                tails = self._tensor([rows[row][shared:] for row in batch])
                output = self.model(tails, cache=past, logits_to_keep=1)
                for row, shares in zip(batch, self._shares(output, letters), strict=True):
                    answers[row] = shares
        return answers

    def _shares(self, output: Any, letters: list[int]) -> list[list[float]]:
        return list(map(letter_shares, output.logits[:, -1].float().softmax(-1)[:, letters].tolist()))
