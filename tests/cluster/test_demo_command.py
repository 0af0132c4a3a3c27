import os
import subprocess
import sys

import pytest

from warpmatch.cli import demo, main


def command(*arguments, python=(), **streams):
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams
    line = [sys.executable, *python, "-m", "warpmatch", *arguments]
    return subprocess.run(line, text=True, timeout=120, **streams)


def test_the_demo_prints_the_groups_of_simulated_days(capsys):
    assert main(["demo"]) == 0
    heading, rest, working, storm = capsys.readouterr().out.split("\n\n")
    assert heading.startswith("Simulated")
    assert "7 days\n  Mon 1, Sat 6, Sun 7, Sat 13, Sun 14, Sat 20, Sun 21\n" in rest
    assert "13 days\n  Tue 2, Wed 3," in working
    assert "1 day\n  Wed 17\n" in storm


def test_help_imports_nothing_heavy():
    done = command("--help", python=["-X", "importtime"])
    assert done.returncode == 0
    assert "demo" in done.stdout
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "warpmatch.cli" in imported
    assert not imported & {"scipy", "sklearn", "pandas", "matplotlib", "tqdm"}


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ([], 2, "COMMAND"),
        (["dmeo"], 2, "invalid choice"),
        (["demo", "--clusters", "many"], 2, "--clusters"),
        (["demo", "--clusters", "22"], 1, "only 21 series"),
    ],
)
def test_an_error_is_one_line(arguments, status, message):
    done = command(*arguments)
    (line,) = done.stderr.splitlines()
    assert (done.returncode, done.stdout) == (status, "")
    assert line.startswith("warpmatch: error: ")
    assert message in line


@pytest.mark.parametrize(
    ("error", "status", "message"),
    [
        (KeyboardInterrupt(), 130, "interrupted"),
        (ValueError("two\nlines"), 1, "two lines"),
        (KeyError("day"), 1, "KeyError('day')"),
        (MemoryError(), 1, "MemoryError()"),
    ],
)
def test_any_exception_is_one_line(monkeypatch, capsys, error, status, message):
    def run(arguments):
        raise error

    monkeypatch.setattr(demo, "run", run)
    assert main(["demo"]) == status
    assert capsys.readouterr().err == f"warpmatch: error: {message}\n"


def test_a_closed_pipe_is_not_an_error_message():
    reader, writer = os.pipe()
    os.close(reader)
    done = command("demo", stdout=writer)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, "")
