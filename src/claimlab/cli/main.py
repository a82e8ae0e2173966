"""The `claimlab` command: picks a subcommand, and turns faults into one short line."""

import signal
import sys
from importlib import import_module

from claimlab.cli.streams import faults_in_one_line, log_to_stderr, sturdy_streams
from claimlab.progress import log
from claimlab.records import DryRun

COMMANDS = {
    "train": "train a model; with -m, run a sweep",
    "predict": "answer a file of claims, or one claim",
    "evaluate": "score a model on a labelled file",
    "compare": "rank runs and sweeps, and say which differences are real",
    "audit": "look for faults and shortcuts in the data",
    "check": "check an article against an archive, or a chatbot's answers against their sources",
    "suggest": "pick the claims most worth labelling",
    "calibrate": "find which verdicts can be trusted",
    "serve": "answer over HTTP, with a page on which to check a text",
    "export": "add an ONNX backend to a model, or write it out for Hugging Face",
    "cache": "show the cache's size, or clear it",
    "dashboard": "save claimlab's workspace to a W&B project",
}


def main(command: str | None = None, arguments: list[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else arguments
    if command is None:
        command, *arguments = arguments or ["--help"]
    if command not in COMMANDS:
        listing = "\n".join(f"  {name:<10} {purpose}" for name, purpose in COMMANDS.items())
        usage = f"Usage: claimlab COMMAND [key=value ...]\n\n{listing}\n\n`claimlab COMMAND --help` lists its keys."
        if command not in ("-h", "--help", "help"):
            sys.exit(f"There is no command {command!r}.\n{usage}")
        print(usage)
        return
    # A polite kill then cleans up as Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with sturdy_streams():
        log_to_stderr()
        try:
            with faults_in_one_line():
                import_module(f"claimlab.cli.{command}").main(arguments)
        except DryRun as count:
            print(count)
        except KeyboardInterrupt:
            log.warning("\nStopped. Finished work is kept: run the same command to go on.")
            sys.exit(130)
