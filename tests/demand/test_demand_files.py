"""Files as people save them give the clean file's days, or a message with the row and the cure."""

import gzip

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal

from demand_tables import COUNTS, orders, slots, wide
from warpmatch.demand import cluster, read_days

TEXT = slots().to_csv(index=False, lineterminator="\n")
LINES = TEXT.splitlines()


@pytest.fixture
def read(tmp_path):
    def read(content, name="table.csv", **options):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_days(path, **options)

    return read


def assert_clean(days, counts=COUNTS):
    assert_array_equal(days.values, counts)
    assert (str(days.dates[0]), days.left_out) == ("2024-01-01", ())


def with_row(number, text):
    return "\n".join([*LINES[: number - 1], text, *LINES[number:]])


ORDINARY = {
    "semicolons": TEXT.replace(",", ";"),
    "tabs": TEXT.replace(",", "\t"),
    "bom": TEXT.encode("utf-8-sig"),
    "utf-16": TEXT.encode("utf-16"),
    "windows line ends": TEXT.replace("\n", "\r\n"),
    "mac line ends": TEXT.replace("\n", "\r"),
    "mixed line ends": TEXT.replace("\n", "\r\n", 9),
    "title": "Orders, January\n\n" + TEXT,
    "title with commas": "Orders by hour, North, January, 2024\n" + TEXT,
    "padded title": "Orders,\n,\n" + TEXT,
    "title with a line break": '"Orders\nof January"\n' + TEXT,
    "export details": "Exported,2024-02-01\nBy,the shop\n" + TEXT,
    "blank rows": "\n".join(["", *LINES[:5], "", "  ", *LINES[5:], ",", ""]),
    "no header": "\n".join(LINES[1:]),
    "repeated header": "\n".join([*LINES[:99], LINES[0], *LINES[99:]]),
    "unsorted": "\n".join([LINES[0], *LINES[:0:-1]]),
    "chinese": TEXT.replace("time,orders", "时间,订单量"),
    "spaces": TEXT.replace(",", " , "),
    "trailing separator": TEXT.replace("\n", ",\n"),
    "index column": slots().to_csv(),
    "short rows": TEXT.replace("orders", "orders,remark"),
    "short rows with tabs": "\n".join(
        line.replace(",", "\t") + "\tx" * (1 - i % 2) for i, line in enumerate(LINES)
    ),
    "semicolons in a column": TEXT.replace("\n", ",a;b\n").replace("a;b", "app", 1),
    "quoted after a space": "\n".join('"{}", "{}"'.format(*line.split(",")) for line in LINES),
    "inches": TEXT.replace("\n", ',12" pizza\n', 7).replace('12" pizza', "item", 1),
    "line breaks in cells": slots()
    .assign(note='Due\n2024-02-01, "or so"', app="a", shop="b")
    .to_csv(),
    "currency": slots().assign(orders=lambda t: t.orders.map("${:,.2f}".format)).to_csv(),
    "ids": slots().assign(id=lambda t: t.index + 500).to_csv(index=False),
    "parts of the time too": slots()
    .assign(date=lambda t: t.time.dt.date, clock=lambda t: t.time.dt.time)
    .to_csv(index=False),
    "midnight as a date": TEXT.replace(" 00:00:00", ""),
    "hours of one digit": TEXT.replace("-", "/").replace(" 0", " "),
    "seconds in later rows": TEXT.replace("-", "/").replace(":00,", ",", 100),
    "seconds in earlier rows": TEXT.replace("-", "/")[::-1].replace(",00:", ",", 100)[::-1],
    "one other spelling": with_row(400, LINES[399].replace("-", "/")),
}


@pytest.mark.parametrize("name", ORDINARY)
def test_an_ordinary_file(read, name):
    assert_clean(read(ORDINARY[name]))


@pytest.mark.parametrize(
    "form",
    [
        "%Y-%m-%dT%H:%M",
        "%Y-%m-%dT%H:%M:%S.000+08:00",
        "%Y/%m/%d %H:%M",
        "%d.%m.%Y %H:%M",
        "%d/%m/%y %H:%M",
        "%m/%d/%Y %I:%M:%S %p",
        "%d-%b-%y %H:%M",
        "%A, %B %d, %Y %I:%M %p",
        "%Y年%m月%d日 %H:%M",
        "%Y年%m月%d日 %H时%M分",
        "%y-%m-%d %H:%M",
        "%d-%m-%y %H:%M",
        "%Y%m%d%H%M",
        "%Y%m%dT%H%M%S",
    ],
)
def test_a_spelling_of_dates(read, form):
    assert_clean(read(slots().to_csv(index=False, date_format=form)))


@pytest.mark.parametrize(
    "form", ["%Y%m%d%H", "%d.%m.%Y %H.%M", "%a %b %d %H:%M:%S %Y", "%m/%d/%Y %I %p"]
)
def test_any_other_spelling_needs_its_format(read, form):
    content = slots().to_csv(index=False, date_format=form)
    with pytest.raises(ValueError, match="--time-format"):
        read(content)
    assert_clean(read(content, time_format=form))


def test_a_format_of_dates_alone(read):
    assert_clean(read(wide(range(24)).to_csv(date_format="%j/%Y"), time_format="%j/%Y"))


@pytest.mark.parametrize(("per_second", "origin"), [(1, 0), (1e3, 0), (1 / 86400, 25569)])
def test_times_as_numbers(read, per_second, origin):
    table = slots()
    table["time"] = (table.time.to_numpy("M8[s]").astype(int) * per_second + origin).round(5)
    assert_clean(read(table.to_csv(index=False)))


@pytest.mark.parametrize(
    ("name", "hour"),
    [
        ("hr", lambda t: t.hour),
        ("小时", lambda t: t.hour + 1),
        ("from", lambda t: t.time),
        ("hour", lambda t: t.strftime("%I %p")),
        ("时段", lambda t: t.hour.map("{}时".format)),
        ("at", lambda t: t.strftime("1899-12-30 %H:%M:%S")),
        ("span", lambda t: [f"{h:02}:00-{h + 1:02}:00" for h in t.hour]),
    ],
)
def test_the_hour_in_its_own_column(read, name, hour):
    table = slots()
    table = table.assign(**{name: hour(table.time.dt)}, time=table.time.dt.date)
    assert_clean(read(table.to_csv(index=False)))
    assert_clean(read_days(table))


@pytest.mark.parametrize(
    "name",
    [
        lambda h: f"{h:02}:00",
        str,
        "h{}".format,
        "{:02}00".format,
        lambda h: f"{h}-{h + 1}",
        lambda h: f"{h % 12 or 12} {'AP'[h // 12]}M",
    ],
)
def test_one_row_a_day(read, name):
    table = wide([name(h) for h in range(24)]).assign(Total=COUNTS.sum(axis=1))
    assert_clean(read(table.to_csv(index=False)))
    assert_clean(read_days(table.set_index("date")))


def test_one_row_a_day_with_many_numbered_slots(read):
    counts = np.repeat(COUNTS, 12, axis=1)
    table = pd.DataFrame(counts, pd.date_range("2024-01-01", periods=21)).add_prefix("slot_")
    assert_clean(read(table.to_csv()), counts)


@pytest.mark.parametrize("names", [range(0, 24, 2), [f"slot {i}" for i in range(1, 13)]])
def test_one_row_a_day_in_slots_of_two_hours(read, names):
    table = pd.DataFrame(COUNTS[:, ::2], pd.date_range("2024-01-01", periods=21), names)
    days = read(table.assign(fares=2.5).to_csv())
    assert_clean(days, COUNTS[:, ::2])
    assert "not used: 'fares'" in days.notes[1]


def test_a_frame_of_floats_with_a_gap_is_not_read_as_text():
    table = slots(COUNTS % 900 + 1.125)
    table.loc[50, "orders"] = np.nan
    assert read_days(table).totals.sum() == table.orders.sum()


@pytest.mark.parametrize("marks", [(",", "."), (".", ","), ("\xa0", ","), ("", ","), ("'", ".")])
@pytest.mark.parametrize(("form", "extra"), [(",.1f", 0.5), (",d", 0)])
def test_decimal_and_thousands_marks(read, marks, form, extra):
    table = slots(COUNTS + extra)
    swap = str.maketrans(dict(zip(",.", marks, strict=True)))
    table["orders"] = [format(amount, form).translate(swap) for amount in table.orders]
    assert_clean(read(table.to_csv(index=False, sep=";")), COUNTS + extra)


def test_other_containers(read, tmp_path):
    table = slots()
    assert_clean(read(gzip.compress(TEXT.encode()), "table.csv.gz"))
    assert_clean(read(TEXT, "it's [1] *.TSV"))
    polars = pl.DataFrame({name: table[name].to_numpy() for name in table})
    polars.write_parquet(tmp_path / "table.parquet")
    with pd.ExcelWriter(tmp_path / "table.xlsx") as book:
        pd.DataFrame({"Notes": ["none"]}).to_excel(book, sheet_name="Read me")
        table.to_excel(book, sheet_name="Data", index=False, startrow=2, startcol=1)
    paths = (tmp_path / "table.parquet", tmp_path / "table.xlsx")
    for source in (*paths, polars, table, table.set_index("time").orders, table.astype(str)):
        assert_clean(read_days(source))


def test_two_sheets_of_data_need_a_choice(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "table.xlsx") as book:
        slots(COUNTS[:2]).to_excel(book, sheet_name="A", index=False)
        slots(COUNTS[:3]).to_excel(book, sheet_name="B", index=False)
    with pytest.raises(ValueError, match="--sheet: 'A', 'B'"):
        read_days(path)
    assert_clean(read_days(path, sheet="b"), COUNTS[:3])


def test_a_log_counts_its_rows_and_not_its_fares(read):
    log = orders().assign(fare=2.5)
    assert_clean(read(log.to_csv(index=False), bin="1h"), COUNTS // 20)
    assert_clean(read(log.to_csv(index=False), bin="1h", value="FARE"), COUNTS // 20 * 2.5)
    assert_clean(read_days(log.assign(time=log.time.dt.floor("min")), bin="1h"), COUNTS // 20)


def test_a_log_so_busy_that_its_first_rows_are_all_at_midnight(read):
    counts = np.array([[2500, 1, 3, 2], [4, 7, 1, 9]])
    table = slots(counts)
    assert_clean(read(table.time.repeat(table.orders).to_csv(index=False)), counts)


SHORT = slots(COUNTS[:12])
FEW = COUNTS // 20 + 1
ROUNDED = orders(FEW).assign(time=lambda log: log.time.dt.floor("h"), fare=3)
LATE = slots().assign(time=lambda t: t.time + pd.to_timedelta(t.index % 17, "s"))
EIGHTHS = COUNTS % 900 + 1 + (COUNTS % 2) / 8
SETTLED = {
    "three decimals among whole numbers": (
        slots(EIGHTHS).to_csv(index=False, float_format="%g"),
        "--decimal",
        {"decimal": "."},
        EIGHTHS,
    ),
    "one day-first date": (
        SHORT.to_csv(index=False, date_format="%m/%d/%Y %H:%M") + "13/01/2024 00:00,5",
        "row 26: the date '01/02/2024' is ambiguous",
        {"date_order": "mdy", "skip_bad_rows": True},
        COUNTS[:12],
    ),
    "a date and an hour beside a later time": (
        slots()
        .assign(day=lambda t: t.time.dt.date, at=lambda t: t.time.dt.time)
        .assign(time=lambda t: t.time + pd.Timedelta("1h"))
        .to_csv(index=False),
        "--time: 'time', 'day'",
        {"time": "day"},
        COUNTS,
    ),
    "day first": (
        SHORT.to_csv(index=False, date_format="%d/%m/%Y %H:%M"),
        r"row 26: the date '02/01/2024' is ambiguous; --date-order dmy reads it as 2024-01-02",
        {"date_order": "dmy"},
        COUNTS[:12],
    ),
    "gbk": (ORDINARY["chinese"].encode("gbk"), "--encoding", {"encoding": "gbk"}, COUNTS),
    "latin-1 far down": (
        (TEXT.replace("orders", "orders,note") + "\n" * 20_000 + ",,\xa0").encode("latin-1"),
        "--encoding",
        {"encoding": "latin-1"},
        None,
    ),
    "thousands": (
        slots(COUNTS + 1000).to_csv(index=False, sep=";").replace(";1", ";1,", 1),
        r"row 2: '1,063' in 'orders'.*--decimal",
        {"decimal": "."},
        COUNTS + 1000,
    ),
    "total": (TEXT + "Total,9\n", "row 506: 'Total' in 'time'", {"skip_bad_rows": True}, COUNTS),
    "two amounts": (
        slots().assign(fare=2).to_csv(index=False),
        "--value: 'orders', 'fare'",
        {"value": " Orders"},
        COUNTS,
    ),
    "two times": (
        slots().assign(end=lambda t: t.time + pd.Timedelta("1h")).to_csv(index=False),
        "--time: 'time', 'end'",
        {"time": "time"},
        COUNTS,
    ),
    "rounded log": (ROUNDED.to_csv(index=False), "--rows orders", {"rows": "orders"}, FEW),
    "late stamps": (LATE.to_csv(index=False), "--value", {"value": "orders", "bin": "1h"}, COUNTS),
    "repeated slot": (
        TEXT + LINES[300].split(",")[0] + ",0",
        "row 301: the slot 2024-01-13 11:00:00 comes again",
        {"rows": "orders", "value": "orders"},
        COUNTS,
    ),
}


@pytest.mark.parametrize("name", SETTLED)
def test_the_message_names_the_option_that_settles_it(read, name):
    content, message, options, counts = SETTLED[name]
    with pytest.raises(ValueError, match=message):
        read(content)
    assert_clean(read(content, **options), COUNTS if counts is None else counts)


@pytest.mark.parametrize("number", [2, 3, 400, 505])
@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("soon,5", "'soon' in 'time' is not a date"),
        (",5", "'' in 'time' is not a date"),
        ("2024-02-30 01:00:00,5", "'2024-02-30 01:00:00' in 'time'"),
        ("0001-01-01 00:00:00,5", "'0001-01-01 00:00:00' in 'time'"),
        ("2024-01-03 01:00 EST,5", "'2024-01-03 01:00 EST' in 'time'"),
        ("{},many", "'many' in 'orders' is not a number"),
        ("{},inf", "'inf' in 'orders' is not a number"),
        ("{},5,5", "it has more fields than the header"),
    ],
)
def test_no_row_is_dropped_silently(read, number, row, message):
    content = "Title\n" + with_row(number, row.format(LINES[number - 1].split(",")[0]))
    with pytest.raises(ValueError, match=f"^row {number + 1}: {message}.*--skip-bad-rows"):
        read(content)
    notes = read(content, skip_bad_rows=True).notes
    assert sum(f"Skipped 1 unreadable, first in row {number + 1}" in note for note in notes) == 1


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", {}, "empty"),
        (LINES[0], {}, "no rows below"),
        ("a,b\n1,2\n3,4\n", {}, "no column holds dates"),
        ("date,n\n2024-01-01,2\n2024-01-02,4\n", {}, "no time of day"),
        (with_row(9, LINES[8].replace(",", ',"')), {}, "row 9: a quotation mark"),
        (TEXT + "\n".join(LINES[1:]), {}, "the same in every column"),
        (TEXT + "time,refunds\n2024-01-22 00:00:00,1", {}, "row 506: the header comes again"),
        (orders().to_csv(date_format="%Y-%m-%d %I:%M:%S"), {}, "12-hour clock"),
        (wide([f"{h % 12}:00" for h in range(24)]).to_csv(), {}, "several columns are for 00:00"),
        (TEXT, {"time_format": "%d.%m.%Y"}, "no column has times of the form"),
        (with_row(9, LINES[8].replace(":00:", ":07:")), {}, "row 9: 07:07 does not start"),
        (TEXT + "\n".join(LINES[1:200]), {"value": "orders"}, "comes again"),
        (TEXT.encode("utf-16-le"), {}, "--encoding"),
        (TEXT, {"encoding": "klingon"}, "no text encoding"),
        (TEXT, {"time": "when"}, "no column is called 'when'; there are 'time', 'orders'"),
        (TEXT, {"where": {"orders": "x' OR 1=1"}}, "no row has"),
        (TEXT, {"bin": "90min"}, "1h apart, so --bin must be a multiple"),
        (TEXT, {"bin": "7min"}, "must divide 24 hours"),
        (TEXT, {"tz": "Mars/Olympus"}, "must name a zone"),
        (TEXT, {"day_start": "25:00"}, "time of day"),
        (TEXT, {"header_row": 9999}, "row 9999 is empty"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_clear_refusal(read, content, options, message):
    with pytest.raises(ValueError, match=message):
        read(content, **options)


@pytest.mark.parametrize("name", ["table.xlsx", "table.parquet", "table.csv.gz"])
def test_a_damaged_file(read, name):
    with pytest.raises(ValueError, match="cannot be read"):
        read(gzip.compress(TEXT.encode())[:900], name)


@pytest.mark.parametrize("closed_in", [None, 5001, 5100])
def test_an_open_quotation_mark_swallows_no_orders(read, closed_in):
    log = orders().assign(item="x")
    log.loc[5000, "item"] = "<big"
    if closed_in:
        log.loc[closed_in, "item"] = "small<"
    with pytest.raises(ValueError, match="row 5002: a quotation mark"):
        read(log.to_csv(index=False).replace("<", '"'))


def test_where_hides_no_row_whose_fields_have_slipped(read):
    log = orders().assign(name="Bo", store=lambda t: np.where(t.index < 9, "store", "web"))
    content = log.to_csv(index=False)
    assert read(content, where={"store": "web"}).totals.sum() == len(log) - 9
    with pytest.raises(ValueError, match="row 11: it has more fields"):
        read(content.replace("Bo,web", "Bo, Jr,web", 1), where={"store": "web"})


def test_a_doubtful_log_gets_a_note():
    log = orders()
    assert len(read_days(log).notes) == 1
    assert "down to chance" in read_days(log[:200]).notes[1]
    log.loc[:999, "time"] = log.time.dt.normalize()
    assert "pile up at midnight" in read_days(log).notes[1]


def test_where_and_by_take_labels_as_people_type_them():
    parts = {"North": 1, " north": 1, "8.0": 2, "10": 3}
    tables = [slots(COUNTS * times).assign(**{"^z.*$": name}) for name, times in parts.items()]
    table = pd.concat([tables[0][:400], tables[1][400:], *tables[2:]])
    assert_clean(read_days(table, where={"^Z.*$": "NORTH"}))
    assert_clean(read_days(table, where={"^z.*$": [8, 10]}), COUNTS * 5)
    assert_clean(read_days(table, value="orders"), COUNTS * 6)
    groups = {kinds.days.group: kinds.days for kinds in cluster(table, by="^z.*$").groups}
    assert set(groups) == {"North", "8.0", "10"}
    assert_clean(groups["North"])


def test_limits_are_refused():
    with pytest.raises(ValueError, match="limit is 2,000"):
        cluster(orders().reset_index(names="id"), by="id")
    with pytest.raises(ValueError, match="limit is 7,500"):
        read_days(slots(np.ones((7501, 4), int)))
