"""No dependency reports home. The only server here is a stand-in for the Hugging Face hub, on loopback."""

import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from claimlab import telemetry


def python(code, **variables):
    untouched = {name: value for name, value in os.environ.items() if name not in telemetry.SWITCHES}
    done = subprocess.run([sys.executable, "-c", code], env=untouched | variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_importing_claimlab_sets_the_switches_before_any_library_starts_and_keeps_the_users_own():
    code = "import claimlab, json, os, sys; print(json.dumps([dict(os.environ), list(sys.modules)]))"
    variables, modules = json.loads(python(code, USE_HUB_KERNELS="YES", WANDB_ERROR_REPORTING=""))
    assert {name: variables[name] for name in telemetry.SWITCHES} == {
        "ORT_DISABLE_TELEMETRY": "1",
        "HF_HUB_DISABLE_TELEMETRY": "1",
        "DISABLE_SAFETENSORS_CONVERSION": "1",
        "USE_HUB_KERNELS": "YES",
        "WANDB_ERROR_REPORTING": "false",
    }
    assert not {"onnxruntime", "huggingface_hub", "transformers", "wandb"} & set(modules)


def test_an_onnx_runtime_that_was_imported_first_is_told_to_stop(monkeypatch):
    told = []
    monkeypatch.setitem(sys.modules, "onnxruntime", SimpleNamespace(disable_telemetry_events=lambda: told.append(1)))
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY")
    telemetry.turn_off()
    assert told


@pytest.mark.parametrize(
    ("first", "variables", "reports"),
    [("", {}, False), ("import huggingface_hub.constants", {}, False), ("", {"HF_HUB_DISABLE_TELEMETRY": "0"}, True)],
)
def test_the_hub_is_asked_for_a_model_and_told_nothing_else(tmp_path, first, variables, reports):
    heard = []

    class Hub(BaseHTTPRequestHandler):
        def do_GET(self):
            heard.append((self.path, self.headers["User-Agent"]))
            self.send_error(404)

        do_HEAD = do_GET

    code = f"""{first}
import claimlab
from claimlab.networks.pretrained import revision
try:
    revision("some/model")
except claimlab.ClaimlabError:
    pass"""
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as hub:
        threading.Thread(target=hub.serve_forever, args=[0.01], daemon=True).start()
        address = f"http://127.0.0.1:{hub.server_port}"
        python(code, HF_ENDPOINT=address, HF_HOME=str(tmp_path), HF_HUB_OFFLINE="0", DO_NOT_TRACK="0", **variables)
        hub.shutdown()
    assert heard
    assert any("torch/" in agent or not path.startswith("/some/model/") for path, agent in heard) == reports
