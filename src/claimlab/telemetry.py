"""Keeps claimlab's dependencies from reporting to their makers, or fetching what nobody asked for."""

import os
import sys

# Each library reads its variable as it starts, and child processes inherit them.
SWITCHES = {
    # ONNX Runtime sends usage events and a device id to Microsoft.
    "ORT_DISABLE_TELEMETRY": "1",
    # huggingface_hub, hf_xet and transformers add versions and a session id to requests, and send statistics.
    "HF_HUB_DISABLE_TELEMETRY": "1",
    # transformers has a service on the hub convert each model that has no safetensors file.
    "DISABLE_SAFETENSORS_CONVERSION": "1",
    # For some architectures it downloads compiled code, and runs it.
    "USE_HUB_KERNELS": "0",
    # W&B sends its exceptions and usage counts.
    "WANDB_ERROR_REPORTING": "false",
}


def turn_off() -> None:
    """A variable that the user has set is left as it is. No library is imported."""
    unset = {name: value for name, value in SWITCHES.items() if not os.environ.get(name)}
    os.environ.update(unset)
    # These two have already read theirs, if the user's program imported them first.
    if "ORT_DISABLE_TELEMETRY" in unset and (onnxruntime := sys.modules.get("onnxruntime")):
        onnxruntime.disable_telemetry_events()
    if "HF_HUB_DISABLE_TELEMETRY" in unset and (constants := sys.modules.get("huggingface_hub.constants")):
        vars(constants)["HF_HUB_DISABLE_TELEMETRY"] = True
