import base64
import json
import re
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
import pytest

from demand_tables import slots
from warpmatch.cli import main

HOSTILE = '=1+1"><script>alert(1)</script>{{7*7}}$x^$\x1b[2J'


@pytest.fixture(autouse=True)
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    slots()[3:].to_csv("orders.csv", index=False)


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(Path(path).read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append({"tag": tag, **dict(attributes)})

    def handle_data(self, text):
        self.text += text


def test_json_csv_and_the_report_agree(capsys):
    line = "cluster orders.csv --json --out a/b --compare --assign orders.csv"
    assert main(line.split()) == 0
    printed = json.loads(capsys.readouterr().out)
    assert (printed["version"], printed["days"][0]["date"]) == (1, "2024-01-02")
    assert printed["left_out"][0]["date"] == printed["assigned"][0]["date"] == "2024-01-01"
    days = pd.read_csv("a/b/days.csv")
    pd.testing.assert_frame_equal(days, pd.DataFrame(printed["days"]))

    page = Page("a/b/report.html")
    cells = {tag["title"][4:14]: tag["class"] for tag in page.tags if "title" in tag}
    expected = {day.date: f"c{day.cluster}" + " odd" * day.unusual for day in days.itertuples()}
    assert cells == {"2024-01-01": "out", **expected}
    pictures = [tag["src"] for tag in page.tags if "src" in tag]
    assert len(pictures) == 1 + days.cluster.nunique() + days.unusual.sum()
    for picture in pictures:
        svg = base64.b64decode(picture.removeprefix("data:image/svg+xml;base64,"), validate=True)
        assert ElementTree.fromstring(svg).tag.endswith("svg")
    assert "parallelogram DTW" in page.text.partition("Three distances compared")[2]


def test_the_summary(capsys):
    assert (
        main(["cluster", "orders.csv", "--compare", "--assign", "orders.csv", "--bin", "2h"]) == 0
    )
    printed = capsys.readouterr()
    for part in (
        "Slots of 2h",
        "20 days from",
        "{6,7,13,14,20,21}",
        "2024-01-01: partial",
        "(unusual)",
    ):
        assert part in printed.out
    assert printed.err == ""


def test_users_text_stays_text(capsys):
    zones = [slots()[:168].assign(**{"<b>": name}) for name in (HOSTILE, "浦东")]
    pd.concat(zones).to_csv("a&b.csv", index=False)
    assert main(["cluster", "a&b.csv", "--by", "<b>", "--out", "out"]) == 0
    assert "\x1b" not in capsys.readouterr().out
    page = Page("out/report.html")
    assert f"<b> {HOSTILE}: 7 days" in page.text
    links = [tag["href"] for tag in page.tags if "href" in tag]
    assert links == ["#" + tag["id"] for tag in page.tags if tag["tag"] == "section"]
    assert "script" not in {tag["tag"] for tag in page.tags}
    assert set(pd.read_csv("out/days.csv").group) == {"'" + HOSTILE, "浦东"}


def test_nothing_is_overwritten_unasked(capsys):
    Path("out").mkdir()
    Path("out/report.html").write_text("mine")
    assert main(["cluster", "orders.csv", "--out", "out"]) == 1
    assert [path.read_text() for path in Path("out").iterdir()] == ["mine"]
    assert main(["cluster", "orders.csv", "--out", "out", "--overwrite"]) == 0
    assert Path("out/report.html").read_text("utf-8").startswith("<!doctype html>")
    Path("orders.csv").rename("days.csv")
    assert main(["cluster", "days.csv", "--out", ".", "--overwrite"]) == 1
    assert "would overwrite the input" in capsys.readouterr().err


def test_a_full_disk_leaves_no_file(monkeypatch, capsys):
    write = Path.write_bytes

    def fail_at_the_report(path, content):
        write(path, content[:10])
        if path.name == "report.html":
            raise OSError("No space left on device")

    monkeypatch.setattr(Path, "write_bytes", fail_at_the_report)
    assert main(["cluster", "orders.csv", "--out", "out"]) == 1
    assert not list(Path("out").iterdir())
    assert capsys.readouterr().err == "warpmatch: error: No space left on device\n"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("nothing.csv", "no file nothing.csv"),
        (".", "is not a file"),
        ("orders.csv --where zone=1", "no column is called 'zone'"),
        ("orders.csv --clusters 21", "only 20; 2024-01-01 was left out"),
        ("orders.csv --out orders.csv/in", "orders.csv is not a folder"),
    ],
)
def test_an_error_is_one_line(capsys, line, message):
    assert main(["cluster", *line.split()]) == 1
    printed = capsys.readouterr()
    assert re.fullmatch(f"warpmatch: error: .*{message}.*\n", printed.err)
    assert printed.out == ""
