"""Run every benchmark, or the named ones: python -m benchmarks [NAME ...]"""

import subprocess
import sys

NAMES = (
    "training",
    "tuning",
    "prediction",
    "streaming",
    "scaling",
    "index",
    "updates",
    "retrieval",
    "label_errors",
    "false_alarms",
    "domains",
    "passing",
    "answers",
    "multilingual",
    "reading",
    "pdf",
    "few_labels",
    "generated",
    "temperatures",
    "trust",
    "serving",
)

for name in sys.argv[1:] or NAMES:
    print(f"\n## {name}", flush=True)
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=True)
