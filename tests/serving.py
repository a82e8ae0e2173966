"""A real `claimlab serve` in a process of its own."""

import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def served(log, *arguments, key=None):
    command = [Path(sys.executable).with_name("claimlab"), "serve", "port=0", *map(str, arguments)]
    environment = os.environ | {"CLAIMLAB_API_KEY": key or ""}
    with open(log, "w") as errors:
        process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=errors, text=True, env=environment)
        try:
            line = process.stdout.readline()
            assert line.startswith("Serving on http://127.0.0.1:"), Path(log).read_text()
            yield line.split()[-1], process
        finally:
            process.kill()
            process.communicate()
