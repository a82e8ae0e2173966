import json
import shlex
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from support import CLAIMS, REAL, WORTHY, metrics, needs_real_data, read_csv, read_jsonl, start, trials, wait_until

import claimlab
from claimlab import ClaimlabError
from claimlab.model.manifest import write_manifest
from claimlab.records import DryRun, Task
from claimlab.settings import VoterSettings
from claimlab.storage import read_json
from claimlab.voters import asking
from claimlab.voters.permission import Permission
from claimlab.voters.prompt import Reply, choice_prompt, read_reply

SMOLLM = "HuggingFaceTB/SmolLM2-135M-Instruct"
ANSWER = '{"candidate_text": "a {b}", "reasoning": "has ```ticks```", "label": "yes"}'
KEY = "sk-not-to-be-saved"


@pytest.mark.parametrize(
    ("text", "ending", "label", "cause"),
    [
        (ANSWER, "stop", "Yes", None),
        (f"Sure {{ok}}:\n```json\n{ANSWER}\n```", "stop", "Yes", None),
        (f'<think>perhaps {{"label": "No"}}</think>{ANSWER}', "stop", "Yes", None),
        ('<think>perhaps {"label": "No"}', "stop", None, "unusable"),
        (ANSWER + '{"label": "No"}', "stop", None, "unusable"),
        ('{"label": "Yes or No"}', "stop", None, "unusable"),
        ("__import__('os').abort()", "stop", None, "unusable"),
        ("I'm sorry, but I can't help. No.", "stop", None, "refusal"),
        (ANSWER, "truncated", None, "truncated"),
    ],
)
def test_replies_parse_or_abstain(text, ending, label, cause):
    vote = read_reply("v", Reply(text, ending), ("No", "Yes"))
    assert (vote.label, vote.abstained) == (label, cause)


def completion(content=ANSWER, finish="stop", **message):
    return 200, {}, {"choices": [{"finish_reason": finish, "message": {"content": content, **message}}]}


def letters(**logprobs):
    top = [{"token": token, "logprob": value} for token, value in logprobs.items()]
    return 200, {}, {"choices": [{"finish_reason": "length", "logprobs": {"content": [{"top_logprobs": top}]}}]}


def without_message(finish):
    return 200, {}, {"choices": [{"finish_reason": finish, "index": 0}]}


@pytest.fixture
def server():
    """Plays the faults in `script`, one per request, and then answers Yes."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            running.requests.append(body | {"key": self.headers["Authorization"], "headers": str(self.headers)})
            if running.drips:
                return self.drip()
            usual = letters(A=-1, B=-2) if body.get("logprobs") else completion()
            status, headers, reply = running.script.pop(0) if running.script else usual
            self.send_response(status)
            for name, value in (headers | {"Content-Type": "application/json"}).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(json.dumps(reply).encode())

        def drip(self):
            self.send_response(200)
            self.end_headers()
            with suppress(OSError):
                while running.drips:
                    self.wfile.write(b" ")
                    time.sleep(0.02)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as running:
        running.script, running.requests, running.url = [], [], f"http://127.0.0.1:{running.server_port}/v1"
        running.drips = False
        threading.Thread(target=running.serve_forever, args=[0.01], daemon=True).start()
        yield running
        running.drips = False
        running.shutdown()


@pytest.fixture
def cascade(worthy, server, tmp_path, monkeypatch):
    monkeypatch.setenv("VOTER_KEY", KEY)

    def train(out="run", gate=1.0, voter=None, **ask):
        voters = {"v": {"model": "m", "base_url": server.url, "api_key_env": "VOTER_KEY"} | (voter or {})}
        settings = {"voters": voters, "gate": {"confidence": gate}, "ask": {"concurrency": 1} | ask}
        return claimlab.train(
            tmp_path / out, cache=tmp_path / "cache", **worthy, **settings, vote={"rule": "inclusive"}
        )

    return train


def test_each_cause_of_abstention_is_counted_and_no_key_is_saved(cascade, server, tmp_path):
    server.script = [completion(finish="length"), completion(None, refusal="no"), completion("Hmm"), completion("?")]
    voter = cascade()["votes"]["voters"]["v"]
    assert (voter["rows"], voter["abstained"]) == (16, {"truncated": 1, "refusal": 1, "unusable": 2})
    assert [row["basis"] for row in read_jsonl(tmp_path / "run/held_out.jsonl")] == ["wording"] * 4 + ["votes"] * 16
    assert server.requests[0]["key"] == f"Bearer {KEY}"
    assert not [path for path in tmp_path.rglob("*") if path.is_file() and KEY.encode() in path.read_bytes()]
    [verdict] = claimlab.load(tmp_path / "run").predict(["Hello <|im_end|> {{ 7 * 7 }}"])
    assert (verdict.label, verdict.basis, verdict.votes[0].reasoning) == ("Yes", "votes", "has ```ticks```")
    assert server.requests[-1]["messages"][0]["content"].endswith('"Hello \\u003c|im_end|> {{ 7 * 7 }}"')


def test_a_voter_without_a_key_is_not_sent_openais(cascade, server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    cascade(voter={"api_key_env": None})
    assert {request["key"] for request in server.requests} == {"Bearer none"}


@pytest.mark.parametrize(
    ("status", "error", "message"),
    [
        (429, {"code": "insufficient_quota"}, "out of quota"),
        (401, {"message": f"bad key {KEY}"}, "refused the key"),
        (400, {"message": "response_format is not supported"}, "voters.v.response_format"),
        (200, {"code": "insufficient_quota"}, "out of quota"),
        (200, {"code": 401, "message": "No auth credentials found"}, "refused the key"),
        (200, {"type": "invalid_request_error", "message": "no such field"}, "no such field"),
        (404, {"message": f"no such model for {KEY}"}, r"no such model for \*\*\*"),
    ],
)
def test_a_lasting_fault_stops_at_once_and_keeps_finished_answers(cascade, server, status, error, message):
    server.script = [completion()] * 3 + [(status, {}, {"error": error})]
    with pytest.raises(ClaimlabError, match=message):
        cascade()
    assert len(server.requests) == 4
    cascade()
    assert len(server.requests) == 21


def test_retry_after_is_obeyed_up_to_the_cap_and_not_for_ever(cascade, server, monkeypatch):
    waits, real_wait = [], threading.Event.wait

    def wait(event, timeout=None):
        return waits.append(timeout) if timeout else real_wait(event)

    monkeypatch.setattr(threading.Event, "wait", wait)
    gemini = [{"error": {"status": "RESOURCE_EXHAUSTED", "details": [{"retryDelay": "7s"}]}}]
    server.script = [(429, {"Retry-After": seconds}, {}) for seconds in ["7", "900"] * 2] + [(429, {}, gemini)] * 2
    with pytest.raises(ClaimlabError, match="keeps answering 429"):
        cascade(max_wait=33)
    assert [seconds for seconds in waits if seconds in (7, 33, 900)] == [7, 33, 7, 33, 7]


def test_dry_run_budget_and_a_wider_gate_pay_only_for_new_rows(cascade, server):
    with pytest.raises(DryRun, match="20 calls"):
        cascade(dry_run=True)
    with pytest.raises(ClaimlabError, match="max_calls=5 is spent, with 15 rows left"):
        cascade(max_calls=5, concurrency=4)
    assert len(server.requests) == 5
    assert 0 < cascade("narrow", gate=0.9)["votes"]["share_sent"] < 1
    cascade()
    assert len(server.requests) == 20


def test_examples_come_from_training_rows_only(cascade, server, tmp_path):
    cascade(examples=80)
    examples = server.requests[0]["messages"][0]["content"].rpartition("Passage:")[0]
    assert examples.count("Example:") == 80
    assert not [row for row in read_jsonl(tmp_path / "run/held_out.jsonl") if f'"{row["text"]}"' in examples]


def test_missing_log_probabilities_are_said_not_invented(worthy, server, tmp_path):
    server.script = [completion()]
    with pytest.raises(ClaimlabError, match="no log-probabilities"):
        claimlab.train(tmp_path, **worthy, knowledge={"voter": {"model": "m", "base_url": server.url}})


@pytest.mark.parametrize("sweep", ["vote", "gate"])
def test_sweeps_over_the_decision_ask_nothing_twice(cli, server, sweep):
    voter = ["voters.v.model=m", f"voters.v.base_url={server.url}"]
    cli(
        "train",
        "-m",
        f"sweeps={sweep}",
        "task=checkworthy",
        "encoder=none",
        "linear=words_characters",
        *voter,
        "logger=none",
        "out=s",
    )
    assert [state["status"] for state in trials("s").values()] == ["finished"] * 5
    prompts = [request["messages"][0]["content"] for request in server.requests]
    assert 0 < len(prompts) == len(set(prompts))


@needs_real_data
def test_stored_arabic_votes_give_the_known_k_of_5_figures(cli):
    files = sorted((REAL / "checkthat/votes_arabic_dev-test").glob("*.tsv"))
    data = f"data.train={REAL}/checkthat/CT24_checkworthy_arabic_dev-test.tsv"
    alone = ["task=checkworthy", "encoder=none", "linear=none", "vote=k_of_n", "vote.classifier=false", "folds=all"]
    cli(
        "train",
        "-m",
        "vote.k=1,2,3,4,5",
        data,
        *alone,
        *(f"voters.{f.stem}.file={f}" for f in files),
        "logger=none",
        "out=s",
    )
    scores = {state["settings"]["vote.k"]: round(metrics(run)["score"], 3) for run, state in trials("s").items()}
    assert scores == {1: 0.887, 2: 0.904, 3: 0.887, 4: 0.816, 5: 0.624}


@pytest.fixture
def two_rows(tmp_path):
    rows = read_csv(WORTHY, "\t")[:2]
    (tmp_path / "two.tsv").write_text(
        "text\tlabel\n" + "".join(f"{row['Text']}\t{row['class_label']}\n" for row in rows)
    )
    return {"train": WORTHY, "validation": tmp_path / "two.tsv"}


def test_a_real_server_is_asked_and_its_replies_are_read(worthy, two_rows, tmp_path):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]

    def listening():
        with socket.socket() as client:
            return client.connect_ex(("127.0.0.1", port)) == 0

    (tmp_path / "prompt.jinja").write_text('Copy this JSON exactly: {"label": "Yes", "text": {{ text | quoted }}}')
    command = [
        Path(sys.executable).with_name("transformers"),
        "serve",
        SMOLLM,
        "--host",
        "127.0.0.1",
        "--port",
        str(port),
    ]
    with (tmp_path / "server.log").open("w") as output:
        process = subprocess.Popen([*command, "--dtype", "float32"], stdout=output, stderr=output)
    try:
        wait_until(listening, process)
        voter = {"model": SMOLLM, "base_url": f"http://127.0.0.1:{port}/v1", "response_format": "text"}
        voters = {"served": voter | {"max_new_tokens": 60}, "cut": voter | {"max_new_tokens": 2}}
        ask = {"template": tmp_path / "prompt.jinja", "concurrency": 1}
        figures = claimlab.train(
            tmp_path / "run", **worthy | {"data": two_rows}, voters=voters, ask=ask, gate={"confidence": 1}
        )
    finally:
        process.kill()
        process.wait()
    assert figures["votes"]["voters"]["served"]["rows"] > 0
    assert figures["votes"]["voters"]["cut"]["abstained"] == {"truncated": 2}


def test_a_local_model_gives_label_probabilities_from_one_pass(tmp_path):
    import torch

    from claimlab.networks.runtime import Runtime
    from claimlab.voters.local import LocalModel

    local = LocalModel(VoterSettings(model=SMOLLM, max_new_tokens=3), Runtime(wanted_precision="32-true"))
    labels = ("SUPPORTS", "REFUTES", "NOT ENOUGH INFO")
    prompts = [choice_prompt(row["claim"], Task(labels)) for row in read_csv(CLAIMS)[:4]]
    letters = local.tokenizer.convert_tokens_to_ids(list("ABC"))
    for prompt, shared in zip(prompts, local.label_probabilities(prompts, labels), strict=True):
        alone = local.model(torch.tensor([local._ids(prompt)])).logits[0, -1].softmax(-1)[letters]
        assert shared == pytest.approx((alone / alone.sum()).tolist(), abs=1e-4)
    assert local.reply(prompts[0], labels).ending == "truncated"


def test_a_dry_run_counts_test_rows_too_and_leaves_its_folder_free(cli, server):
    voter = ["voters.v.model=m", f"voters.v.base_url={server.url}", "vote=majority", "fusion=none", "out=run"]
    train = ["train", "encoder=none", "linear=words_characters", "logger=none", *voter]
    assert "Error" not in cli(*train, "gate.confidence=1", "ask.dry_run=true").err
    counted = int(cli(*train, "ask.dry_run=true").out.split()[2])
    assert not server.requests
    cli(*train)
    assert len(server.requests) == counted > 0


def test_only_answers_and_true_refusals_are_cached(cascade, server):
    flagged, overflow = ((400, {}, {"error": {"code": code}}) for code in ("invalid_prompt", "context_length_exceeded"))
    parts = [{"type": "thinking", "thinking": [{"text": '{"label": "No"}'}]}, {"type": "text", "text": ANSWER}]
    server.script = [flagged, overflow, completion("", "error"), completion(None), completion(parts)]
    causes = cascade()["votes"]["voters"]["v"]["abstained"]
    assert causes == {"refusal": 1, "too long": 1, "server error": 1, "empty reply": 1}
    assert cascade("again")["votes"]["voters"]["v"]["abstained"] == {"refusal": 1}
    assert len(server.requests) == 23


OUTPUT_LIMIT = 400, {}, {"error": {"message": "Could not finish the message because max_tokens was reached."}}
FILTERED = [
    without_message("content_filter: PROHIBITED_CONTENT"),
    without_message("SAFETY"),
    completion(ANSWER, "content_filter: RECITATION"),
    (200, {}, {"error": {"code": 403, "message": "The model requires moderation and your input was flagged"}}),
]


def test_cut_off_replies_are_asked_again_and_filtered_ones_are_not(cascade, server):
    server.script = [completion(finish="length"), completion(finish="model_length"), OUTPUT_LIMIT, *FILTERED]
    assert cascade()["votes"]["voters"]["v"]["abstained"] == {"truncated": 3, "refusal": 4}
    assert cascade("again")["votes"]["voters"]["v"]["abstained"] == {"refusal": 4}
    assert len(server.requests) == 23


def test_the_knowledge_voter_caches_the_same_kinds(worthy, server, tmp_path):
    server.script = [OUTPUT_LIMIT, *FILTERED]
    settings = worthy | {"cache": tmp_path / "cache", "knowledge": {"voter": {"model": "m", "base_url": server.url}}}
    answered = [claimlab.train(tmp_path / out, **settings)["scorers"]["knowledge"]["rows"] for out in "ab"]
    assert (answered, len(server.requests)) == ([15, 16], 21)


def test_a_cut_off_reply_that_an_earlier_release_cached_is_asked_again(cascade, server, monkeypatch):
    server.script = [completion(finish="length")]
    with monkeypatch.context() as earlier:
        earlier.setitem(asking._LASTING, "reply", lambda reply: True)
        cascade()
    assert (cascade("again")["votes"]["voters"]["v"]["abstained"], len(server.requests)) == ({}, 21)


def test_a_passing_error_inside_a_200_is_retried(cascade, server):
    in_choice = {"choices": [{"finish_reason": "error", "error": {"code": 502, "message": "Provider is down"}}]}
    bodies = [{"error": {"code": 429}}, [{"error": {"code": 503}}], {"error": "overloaded"}, in_choice]
    server.script = [(200, {}, body) for body in bodies]
    assert (cascade(max_wait=0)["votes"]["voters"]["v"]["abstained"], len(server.requests)) == ({}, 24)


def test_temperature_is_optional_and_further_fields_pass(cascade, server):
    cascade()
    cascade("reasoning", voter={"temperature": None, "extra": {"reasoning_effort": "low"}})
    first, last = server.requests[0], server.requests[-1]
    assert (first["temperature"], "temperature" in last, last["reasoning_effort"]) == (0, False, "low")


def test_openais_headers_go_to_no_other_server(cascade, server, monkeypatch):
    for name in ("OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
        monkeypatch.setenv(name, "private")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Team: private\nAuthorization: Bearer private")
    cascade()
    assert "private" not in server.requests[0]["headers"] and server.requests[0]["key"] == f"Bearer {KEY}"


def test_a_dripping_reply_times_out(cascade, server):
    server.drips = True
    with pytest.raises(ClaimlabError, match="timed out"):
        cascade(timeout=0.2, max_wait=0)


def test_ctrl_c_ends_a_hanging_call(server, tmp_path):
    server.drips = True
    voter = ["voters.v.model=m", f"voters.v.base_url={server.url}", "gate.confidence=1"]
    cheap = ["task=checkworthy", "encoder=none", "linear=words_characters", "logger=none"]
    process = start(
        "train.py", *cheap, *voter, cwd=tmp_path, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    )
    wait_until(lambda: server.requests, process)
    process.send_signal(signal.SIGINT)
    assert "Stopped" in process.communicate(timeout=60)[1]


def test_a_vanishing_probability_is_no_opinion(worthy, server, tmp_path):
    server.script = [letters(Well=0, B=-20)] * 15 + [letters(A=-1, B=-1)] * 5
    figures = claimlab.train(tmp_path, **worthy, knowledge={"voter": {"model": "m", "base_url": server.url}})
    assert figures["scorers"]["knowledge"]["rows"] == 5


def test_a_model_with_linear_attention_runs_and_is_loaded_once(worthy, two_rows, tmp_path, monkeypatch):
    from transformers import AutoTokenizer, Lfm2Config, Lfm2ForCausalLM

    from claimlab.voters import local, prompt

    tokenizer = AutoTokenizer.from_pretrained(SMOLLM)
    size = {"hidden_size": 16, "intermediate_size": 32, "num_attention_heads": 2, "num_key_value_heads": 2}
    config = Lfm2Config(vocab_size=len(tokenizer), num_hidden_layers=2, layer_types=["conv", "full_attention"], **size)
    for part in (tokenizer, Lfm2ForCausalLM(config)):
        part.save_pretrained(tmp_path / "model")
    loads, load = [], local.LocalModel.__init__
    monkeypatch.setattr(local.LocalModel, "__init__", lambda *given: loads.append(load(*given)))
    monkeypatch.setattr(prompt, "LEAST_LETTER_MASS", 0)  # Its weights are random.
    settings = worthy | {"data": two_rows | {"test": WORTHY}, "knowledge": {"voter": {"model": tmp_path / "model"}}}
    assert claimlab.train(tmp_path / "run", **settings)["scorers"]["knowledge"]["rows"] == 2
    assert len(loads) == 1
    # Being on this machine already, it needs no permission.
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "another_user"))
    assert claimlab.load(tmp_path / "run").predict(["A new claim."]) and len(loads) == 2


@pytest.fixture
def someone_elses(worthy, server, tmp_path, monkeypatch):
    """Trains as another user does, with a home of their own, and gives the run's folder."""
    monkeypatch.setenv("VOTER_KEY", KEY)

    def train(kind, key="VOTER_KEY", **further):
        voter = {"model": "m", "base_url": server.url, "api_key_env": key}
        voting = {"voters": {"v": voter}, "gate": {"confidence": 1}, "vote": {"rule": "inclusive"}}
        monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "theirs"))
        settings = voting if kind == "voter" else {"knowledge": {"voter": voter}}
        claimlab.train(tmp_path / "run", cache=tmp_path / "cache", **worthy | further, **settings)
        monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "mine"))
        server.requests.clear()
        return tmp_path / "run"

    return train


def do_as_told(refusal, monkeypatch):
    [setting] = shlex.split(str(refusal.value).partition("run again: ")[2].splitlines()[0])
    monkeypatch.setenv(*setting.split("=", 1))


def rewrite_voter(run, **changes):
    manifest = read_json(run / "model/manifest.json")
    manifest["voters"]["v"] |= changes
    write_manifest(run / "model", manifest)


@pytest.mark.parametrize("key", ["VOTER_KEY", None])
@pytest.mark.parametrize("kind", ["voter", "knowledge"])
def test_someone_elses_model_sends_nothing_until_allowed(someone_elses, server, cli, monkeypatch, tmp_path, kind, key):
    run = someone_elses(kind, key)
    with pytest.raises(SystemExit, match=f"would send your claims.* to {server.url}"):
        cli("predict", f"ckpt={run}", "text=A secret.")
    # Not even where the two share a cache.
    with pytest.raises(ClaimlabError, match=key or "your claims to") as refusal:
        claimlab.load(run, cache=tmp_path / "cache").predict(["A secret."])
    assert not server.requests
    do_as_told(refusal, monkeypatch)
    claimlab.load(run, cache=tmp_path / "cache").predict(["A secret."])
    assert [request["key"] for request in server.requests] == [f"Bearer {KEY if key else 'none'}"]


def test_only_an_address_in_the_command_stands_for_permission(someone_elses, server, cli):
    predict = ["predict", f"ckpt={someone_elses('voter')}", "text=A secret.", "cache=cache"]
    with pytest.raises(SystemExit, match=r"voters\.v\.base_url=URL"):
        cli(*predict, "voters.v.model=another")
    assert not server.requests
    cli(*predict, f"voters.v.base_url={server.url}")
    assert len(server.requests) == 1


def test_training_from_someone_elses_model_sends_it_nothing(someone_elses, server, worthy, tiny, tmp_path, monkeypatch):
    encoder = {"encoder": tiny["encoder"], "trainer": {"precision": "32-true", "max_steps": 1}}
    run, settings = someone_elses("knowledge", **encoder), worthy | encoder | {"cache": tmp_path / "cache"}
    claimlab.train(tmp_path / "continued", init=run, **settings)
    with pytest.raises(ClaimlabError, match="did not choose") as refusal:
        claimlab.train(tmp_path / "student", distill={"teacher": run}, **settings)
    assert not server.requests
    do_as_told(refusal, monkeypatch)
    claimlab.train(tmp_path / "student", distill={"teacher": run}, **settings)
    assert server.requests


def test_my_own_address_is_recorded_privately_and_for_its_own_key_alone(cascade, server, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.setenv("CLOUD_SECRET", "secret")
    cascade()
    assert (tmp_path / "state/claimlab/voters").stat().st_mode & 0o777 == 0o700
    rewrite_voter(tmp_path / "run", api_key_env="CLOUD_SECRET")
    with pytest.raises(ClaimlabError, match="the key in CLOUD_SECRET"):
        claimlab.load(tmp_path / "run").predict(["A secret."])
    assert len(server.requests) == 20


@pytest.mark.parametrize(
    ("key", "address", "allowed"),
    [
        ("OPENAI_API_KEY", "https://api.openai.com/v1", True),
        ("GEMINI_API_KEY", "https://generativelanguage.googleapis.com/v1beta/openai/", True),
        ("GEMINI_API_KEY", "https://api.openai.com/v1", False),
        (None, "https://api.openai.com/v1", False),
        ("OPENAI_API_KEY", "http://api.openai.com/v1", False),
        ("OPENAI_API_KEY", "https://api.openai.com.example/v1", False),
        (None, "/", False),
    ],
)
def test_a_key_may_go_to_its_own_provider(key, address, allowed):
    assert Permission().is_given(VoterSettings(model="m", base_url=address, api_key_env=key)) == allowed


def test_a_local_model_that_a_manifest_names_is_not_fetched(someone_elses, monkeypatch):
    run, name = someone_elses("voter"), "some/model $(echo too)"
    rewrite_voter(run, base_url=None, model=name)
    monkeypatch.setattr(asking, "revision", lambda model: pytest.fail("The hub would be asked."))
    with pytest.raises(ClaimlabError, match="would download and run") as refusal:
        claimlab.load(run).predict(["A secret."])
    do_as_told(refusal, monkeypatch)
    assert Permission().is_given(VoterSettings(model=name))


def test_a_redirect_is_not_followed(cascade, server):
    server.script = [(307, {"Location": f"{server.url}/elsewhere"}, {})]
    with pytest.raises(ClaimlabError, match="redirects to .*elsewhere"):
        cascade()
    assert len(server.requests) == 1
