"""Train, compare and ship fact-checking models."""

from claimlab.api import load, train
from claimlab.records import ClaimlabError, Verdict

__all__ = ["ClaimlabError", "Verdict", "load", "train"]
