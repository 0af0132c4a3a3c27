"""Redraws the pictures of plots.md by running its code."""

import contextlib
import runpy
from pathlib import Path

import matplotlib

DOCS = Path(__file__).resolve().parent
code_of = runpy.run_path(DOCS.parent / "tests/test_docs.py")["code_of"]

with contextlib.chdir(DOCS / "figures"), matplotlib.rc_context({"savefig.dpi": 75}):
    exec(code_of((DOCS / "plots.md").read_text("utf-8")), {})
