"""Lays one group's cells out as days by slots, and leaves out the days that are not whole."""

from dataclasses import dataclass, replace
from datetime import date, timedelta
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from warpmatch.demand._days import MOST_DAYS, Days, Floats, Integers, LeftOut
from warpmatch.demand._options import DAY, HOUR, show_clock
from warpmatch.demand._reading.times import Change

_LONGEST_CLOSURE = 7  # days; a longer silence in a log is a hole in the export
_SELDOM = 0.2  # a slot that only this share of days have is outside the opening hours
_STRAY = 0.02  # at either end of a log, a day with this share of the usual orders is outside it
_NEARBY, _MODELS = 60, 5  # a gap is filled after the 5 most similar days, within 60 either way


class Cells(NamedTuple):
    """One entry for each time at which a group has rows. Times are local seconds."""

    times: Integers
    rows: Integers
    totals: Floats
    first_rows: Integers


@dataclass(frozen=True)
class Grid:
    start: int  # of the day, in seconds after midnight
    step: int  # of the cells that are laid out
    slot: int  # of the result; a multiple of `step`
    changes: list[Change]

    def dates(self, cells: Cells) -> Integers:
        """The days that have rows, and those of any short silence between them."""
        days = (cells.times - self.start) // DAY
        seen = days.min() + np.flatnonzero(np.bincount(days - days.min()))
        short = np.flatnonzero((np.diff(seen) > 1) & (np.diff(seen) <= _LONGEST_CLOSURE + 1))
        dates: Integers = np.unique(
            np.concatenate([seen, *(np.arange(*seen[i : i + 2]) for i in short)])
        )
        if len(dates) > MOST_DAYS:
            raise ValueError(f"the table has {len(dates):,} days, and the limit is {MOST_DAYS:,}")
        return dates

    def places(self, times: Integers, dates: Integers) -> Integers:
        day, second = np.divmod(times - self.start, DAY)
        places: Integers = np.searchsorted(dates, day) * (DAY // self.step) + second // self.step
        return places

    def sums(self, places: Integers, weights: NDArray[np.number], dates: Integers) -> Floats:
        size = len(dates) * DAY // self.step
        return np.bincount(places, weights, size).astype(np.float64).reshape(len(dates), -1)

    def passes(self, dates: Integers) -> Floats:
        """How often the clock went through each cell: 0 in a skipped hour, 2 in a repeated one."""
        passes = np.ones((len(dates), DAY // self.step))
        for change in self.changes:
            low, high = sorted(change)
            for day in np.flatnonzero(np.abs(dates - low // DAY) <= 1):
                begins = dates[day] * DAY + self.start + np.arange(0, DAY, self.step)
                overlap = (np.minimum(high, begins + self.step) - np.maximum(low, begins)).clip(0)
                passes[day] += np.sign(change.before - change.after) * overlap / self.step
        return passes

    def partial_days(self, cells: Cells, dates: Integers) -> dict[int, str]:
        """The days on which a log begins late or stops early, and those of strays beyond them."""
        counts, reasons = self.sums(self.places(cells.times, dates), cells.rows, dates), {}
        daily, firsts, lasts = counts.sum(axis=1), [], []
        is_open = daily > _STRAY * np.quantile(daily[daily > 0], 0.5, method="lower")
        for run in np.split(np.arange(len(dates)), np.flatnonzero(np.diff(dates) > 1) + 1):
            if len(busy := run[is_open[run]]):
                firsts.append(busy[0])
                lasts.append(busy[-1])
                run = run[(run < busy[0]) | (run > busy[-1])]
            for day in run:
                reasons[int(dates[day])] = "only stray orders" if daily[day] else "no rows"
        inner = np.setdiff1d(np.flatnonzero(is_open), firsts + lasts)
        for edges, order, word in ((firsts, 1, "before"), (lasts, -1, "from")):
            for day in edges:
                others = inner if len(inner) else np.setdiff1d(np.flatnonzero(is_open), day)
                silent = int((counts[day, ::order] > 0).argmax())
                usual = counts[:, ::order][others, :silent].sum(axis=1)
                if len(usual) and np.median(usual) >= 5 and np.quantile(usual, 0.2) >= 1:
                    clock = show_clock(self.start + order * silent * self.step)
                    reasons[int(dates[day])] = f"partial day: no orders {word} {clock}"
        return reasons

    def of_orders(self, cells: Cells, dates: Integers, reasons: dict[int, str]) -> Days:
        """An empty slot is zero. `dates` and `reasons` are the whole log's."""
        places = self.places(cells.times, dates)
        sums, counts = (self.sums(places, part, dates) for part in (cells.totals, cells.rows))
        passes = self.passes(dates)
        values = sums / np.where(passes > 0, passes, 1)
        values[(passes == 0) & (counts == 0)] = np.nan
        own = self.dates(cells)
        silent = np.setdiff1d(dates, own)
        # A quiet group may have had no order yet in the log's first days, or none in its last.
        for end in (silent[silent < own[0]], silent[silent > own[-1]]):
            if len(end) <= _LONGEST_CLOSURE:
                silent = np.setdiff1d(silent, end)
        reasons = dict.fromkeys(silent.tolist(), "no rows") | reasons
        return self._days(dates, values, sums.sum(axis=1), reasons)

    def of_slots(self, cells: Cells, usual: int, max_gaps: float) -> Days:
        """A missing slot is missing.

        A slot has `usual` rows. Several are several series, such as districts, and their sum
        needs them all.
        """
        dates = self.dates(cells)
        places = self.places(cells.times, dates)
        sums, counts = (self.sums(places, part, dates) for part in (cells.totals, cells.rows))
        passes = self.passes(dates)
        self._check_repeats(counts > usual * np.ceil(passes).clip(1), cells, places)
        values = np.where(counts >= usual, sums / np.maximum(counts / usual, 1), np.nan)
        closed = (counts > 0).sum(axis=0) <= _SELDOM * counts.any(axis=1).sum()
        closed &= (passes > 0).any(axis=0)
        values[np.isnan(values) & closed] = 0
        notes = []
        if usual > 1:
            notes.append(
                f"Each slot has {usual} rows, which were added; --by or --where parts them."
            )
        if closed.any():
            notes.append(
                f"Few days or none have {closed.sum()} of the slots, which count as closed."
            )
        gaps = (np.isnan(values) & (passes > 0))[:, ~closed]
        if gaps.any() and np.min(sums, where=counts > 0, initial=np.inf) == 1:
            notes.append("No slot is 0; if the missing ones had no demand, pass --zero-gaps.")
        reasons = {}
        for day in np.flatnonzero(gaps.any(axis=1)):
            missing = f"{gaps[day].sum()} of {gaps.shape[1]} slots are missing"
            if not counts[day].any():
                reasons[int(dates[day])] = "no rows"
            elif (day == 0 and gaps[0, 0]) or (day == len(dates) - 1 and gaps[-1, -1]):
                reasons[int(dates[day])] = f"partial day: {missing}"
            elif gaps[day].mean() > max_gaps:
                reasons[int(dates[day])] = missing
        days = self._days(dates, values, sums.sum(axis=1), reasons, *notes)
        return replace(days, closed=closed.reshape(DAY // self.slot, -1).any(axis=1))

    def _check_repeats(self, repeated: NDArray[np.bool_], cells: Cells, places: Integers) -> None:
        """Even with no zone named, one hour repeated in the night is the end of summer time."""
        days = np.flatnonzero(repeated.any(axis=1))
        for day in days:
            clocks = (self.start + np.flatnonzero(repeated[day]) * self.step) % DAY
            whole_hour = len(clocks) * self.step == HOUR and np.ptp(clocks) < HOUR
            if not (whole_hour and HOUR <= clocks.min() < 4 * HOUR):
                cell = np.argmax(places == day * repeated.shape[1] + repeated[day].argmax())
                time = str(cells.times[cell].astype("datetime64[s]")).replace("T", " ")
                raise ValueError(
                    f"row {cells.first_rows[cell]}: the slot {time} comes again later; remove the "
                    "repeat, part such rows with --by or --where, or add them up with --rows "
                    "orders. If the clocks went back, name the zone with --tz"
                )

    def _days(
        self, dates: Integers, values: Floats, totals: Floats, reasons: dict[int, str], *notes: str
    ) -> Days:
        kept = ~np.isin(dates, list(reasons))
        runs = [(day, day, reason) for day, reason in reasons.items()]
        runs += [
            (dates[i] + 1, dates[i + 1] - 1, "no rows") for i in np.flatnonzero(np.diff(dates) > 1)
        ]
        values = values[kept]
        gappy = int(np.isnan(values).any(axis=1).sum())
        if gappy:
            notes += (f"Filled short gaps in {gappy:,} day{'s' * (gappy > 1)}, from similar days.",)
        slots = _filled(values).reshape(len(values), DAY // self.slot, self.slot // self.step)
        return Days(
            dates[kept].astype("datetime64[D]"),
            slots.sum(axis=2),
            self.start,
            totals=totals[kept],
            left_out=_joined(runs),
            notes=notes,
        )


def _joined(runs: list[tuple[int, int, str]]) -> tuple[LeftOut, ...]:
    joined: list[tuple[int, int, str]] = []
    for first, last, reason in sorted(runs):
        if joined and joined[-1][1:] == (first - 1, reason):
            first = joined.pop()[0]
        joined.append((first, last, reason))
    return tuple(LeftOut(_date(first), _date(last), reason) for first, last, reason in joined)


def _date(day: int) -> date:
    return date(1970, 1, 1) + timedelta(int(day))


def _filled(values: Floats) -> Floats:
    """A straight line across a gap would cut off a peak, so gaps follow similar days."""
    gaps, slots = np.isnan(values), np.arange(values.shape[1])
    whole, filled = np.flatnonzero(~gaps.any(axis=1)), values.copy()
    for day in np.flatnonzero(gaps.any(axis=1)):
        known, model = ~gaps[day], np.zeros(len(slots))
        if len(whole):
            place = int(np.searchsorted(whole, day))
            nearby = values[whole[max(0, place - _NEARBY) : place + _NEARBY]]
            distances = ((nearby[:, known] - values[day, known]) ** 2).sum(axis=1)
            model = np.median(nearby[distances.argsort()[:_MODELS]], axis=0)
        guess = model + np.interp(slots, slots[known], (values[day] - model)[known])
        filled[day, ~known] = guess[~known].clip(min(0, values[day, known].min()))
    return filled
