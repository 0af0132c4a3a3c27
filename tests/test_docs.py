"""Runs the Python blocks of the README and of docs/, and requires examples of the public names."""

import doctest
import importlib
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
BLOCK = re.compile(r"^( *)```python\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)


def code_of(text):
    """A page's blocks as one script, each line at its number in the page."""
    script = ""
    for block in BLOCK.finditer(text):
        script += "\n" * (text.count("\n", 0, block.start(2)) - script.count("\n"))
        script += re.sub(f"(?m)^{block[1]}", "", block[2])
    return script


def run(page, folder):
    """Run a page as a reader would: as a script, in a process of its own."""
    script = folder / f"{page.stem}_md.py"
    script.write_text(code_of(page.read_text("utf-8")), "utf-8")
    environment = {**os.environ, "MPLBACKEND": "agg"}
    if data := environment.get("WARPMATCH_DATA"):
        environment["WARPMATCH_DATA"] = os.path.abspath(data)
    command = [sys.executable, "-W", "error", script]
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)


PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


@pytest.mark.parametrize(
    "page", [page for page in PAGES if "```python" in page.read_text("utf-8")], ids=lambda p: p.name
)
def test_the_page_runs(page, tmp_path, request):
    text = page.read_text("utf-8")
    assert len(BLOCK.findall(text)) == text.count("```python"), "a block is badly fenced"
    if "WARPMATCH_DATA" in code_of(text):
        request.getfixturevalue("data")  # It skips, with the reason, if there is none.
    done = run(page, tmp_path)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize(
    "module", ["", ".datasets", ".demand", ".gesture", ".gesture.plot", ".plot"]
)
def test_every_public_name_has_an_example(module):
    """`--doctest-modules` runs them."""
    public = importlib.import_module(f"warpmatch{module}")
    docs = {name: getattr(public, name).__doc__ for name in public.__all__ if name[0] != "_"}
    assert docs
    examples = doctest.DocTestParser().get_examples
    assert [name for name, doc in docs.items() if not examples(doc or "")] == []


def test_blocks_share_names_and_a_failure_gives_its_line(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "```python\na = 1\n```\n```sh\nls\n```\n- Then:\n  ```python\n  a / 0\n  ```\n", "utf-8"
    )
    done = run(page, tmp_path)
    assert done.returncode == 1
    assert "line 9," in done.stderr
    assert "ZeroDivisionError" in done.stderr
