import os
import subprocess
import sys
import tempfile

import pytest

from warpmatch.cli import demo, main


def command(*arguments, python=(), **streams):
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams
    line = [sys.executable, *python, "-m", "warpmatch", *arguments]
    return subprocess.run(line, text=True, timeout=120, **streams)


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    """The working folder and the temporary one, both empty."""
    for name in ("here", "temporary"):
        (tmp_path / name).mkdir()
    monkeypatch.chdir(tmp_path / "here")
    monkeypatch.setenv("TMPDIR", str(tmp_path / "temporary"))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temporary"))
    return tmp_path


def test_the_demo_prints_the_kinds_of_simulated_days(capsys, scratch):
    assert main(["demo"]) == 0
    heading, rest, working, storm, unusual, report = capsys.readouterr().out.split("\n\n")
    assert heading.startswith("Simulated")
    assert "7 days\n  Mon 1, Sat 6, Sun 7, Sat 13, Sun 14, Sat 20, Sun 21\n" in rest
    assert "13 days\n  Tue 2, Wed 3," in working
    assert "1 day\n  Wed 17\n" in storm
    assert "Wed 2024-01-17" in unusual
    (page,) = scratch.glob("temporary/*/report.html")
    assert report == f"Report: {page}\n"
    assert not list(scratch.glob("here/*"))


def test_the_demo_overwrites_nothing(capsys, scratch):
    (scratch / "here/days.csv").write_text("mine")
    assert main(["demo", "--out", "."]) == 1
    assert "--overwrite" in capsys.readouterr().err
    assert [path.read_text() for path in scratch.glob("here/*")] == ["mine"]


def test_the_base_install_runs_the_demo_and_names_the_extra(scratch):
    for name in ("polars", "pandas", "matplotlib", "jinja2"):
        (scratch / f"{name}.py").write_text(f"raise ModuleNotFoundError(name={name!r})")
    code = (
        f"import sys; sys.path.insert(0, {str(scratch)!r}); from warpmatch.cli import main;"
        "print(main(['demo']), main(['cluster', 'orders.csv']))"
    )
    done = subprocess.run([sys.executable, "-Bc", code], text=True, capture_output=True)
    assert "Cluster 2: 1 day" in done.stdout
    assert done.stdout.endswith("pip install 'warpmatch[cli]'\n0 1\n")
    assert done.stderr == "warpmatch: error: this needs polars: pip install 'warpmatch[cli]'\n"
    assert not list(scratch.glob("*/*"))


def test_help_imports_nothing_heavy():
    done = command("--help", python=["-X", "importtime"])
    assert done.returncode == 0
    assert "demo" in done.stdout
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "warpmatch.cli" in imported
    assert not imported & {"scipy", "sklearn", "pandas", "polars", "matplotlib", "tqdm"}


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ([], 2, "COMMAND"),
        (["dmeo"], 2, "invalid choice"),
        (["demo", "--clusters", "many"], 2, "--clusters"),
        (["demo", "--clusters", "22"], 1, "only 21"),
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
