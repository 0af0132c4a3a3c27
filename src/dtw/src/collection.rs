//! Series in the layout that the kernels read: one channel after another.

use std::cmp::Reverse;
use std::ops::Range;

use ndarray::ArrayView2;
use warpmatch_runtime::{Job, collected, filled, zeros};

use crate::error::{Error, Flaw, Result};
use crate::prepare::Preparation;

/// Columns are stored as `u32`.
const LONGEST: usize = 4_000_000_000;
const VALUES_PER_TASK: usize = 1 << 17;

/// One series, or several interleaved so that each vector lane reads its own.
#[derive(Clone, Copy)]
pub struct Series<'a, T = f64> {
    pub values: &'a [T],
    pub len: usize,
    pub channels: usize,
    /// How many values lie between the starts of two channels.
    pub pitch: usize,
}

impl<'a, T> Series<'a, T> {
    pub fn new(values: &'a [T], channels: usize) -> Self {
        let len = if channels == 1 { values.len() } else { values.len() / channels };
        Self { values, len, channels, pitch: len }
    }

    /// The values from the start of a channel on.
    #[inline(always)]
    pub(crate) fn from(&self, channel: usize) -> &'a [T] {
        &self.values[channel * self.pitch..]
    }

    pub fn channel(&self, channel: usize) -> &'a [T] {
        &self.from(channel)[..self.len]
    }

    /// The series that are warped apart: each channel if `independent`, or else the whole.
    pub(crate) fn parts(&self, independent: bool) -> impl Iterator<Item = Self> {
        let channels = if independent { 1 } else { self.channels };
        let starts = 0..if independent { self.channels } else { 1 };
        starts.map(move |start| Self { values: self.from(start), channels, ..*self })
    }
}

/// Where a series starts among the values, and its points.
type Entry = (usize, usize);

/// A private, checked copy of any number of series with the same channels.
pub struct Collection<T = f64> {
    /// Preparing may shorten a series, and leave a gap after it.
    values: Vec<T>,
    entries: Vec<Entry>,
    channels: usize,
}

impl<T> Collection<T> {
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub fn channels(&self) -> usize {
        self.channels
    }

    #[inline]
    pub fn get(&self, index: usize) -> Series<'_, T> {
        let (start, len) = self.entries[index];
        Series {
            values: &self.values[start..][..len * self.channels],
            len,
            channels: self.channels,
            pitch: len,
        }
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = Series<'_, T>> {
        (0..self.len()).map(|index| self.get(index))
    }

    pub(crate) fn points(&self) -> usize {
        self.entries.iter().map(|entry| entry.1).sum()
    }

    pub fn mean_length(&self) -> usize {
        self.points() / self.len().max(1)
    }

    /// The shortest and the longest length.
    pub(crate) fn length_range(&self) -> (usize, usize) {
        self.entries
            .iter()
            .fold((usize::MAX, 0), |(least, most), &(_, len)| (least.min(len), most.max(len)))
    }

    /// Some indices, ordered so that neighbours are alike in length.
    pub(crate) fn longest_first(&self, members: Range<usize>) -> Result<Vec<usize>> {
        let mut order = collected(members)?;
        order.sort_unstable_by_key(|&index| (Reverse(self.entries[index].1), index));
        Ok(order)
    }
}

impl Collection {
    /// Copies `count` arrays of `(time, channels)`, and only then checks them: their owner may be
    /// writing. With `channels` 0, the first series sets the count.
    pub fn new<'a>(
        count: usize,
        series: impl Fn(usize) -> ArrayView2<'a, f64> + Sync,
        preparation: &Preparation,
        mut channels: usize,
        name: impl Fn(usize) -> String + Sync,
        job: &Job<'_>,
    ) -> Result<Self> {
        let flawed = |index, flaw| Error::BadSeries { series: name(index), flaw };
        let (mut entries, mut size) = (filled((0, 0), count)?, 0usize);
        for (index, entry) in entries.iter_mut().enumerate() {
            let (len, found) = series(index).dim();
            channels = if channels == 0 { found } else { channels };
            if len == 0 || found == 0 {
                return Err(flawed(index, Flaw::Empty));
            } else if len > LONGEST {
                return Err(flawed(index, Flaw::TooLong { found: len, limit: LONGEST }));
            } else if found != channels {
                return Err(flawed(index, Flaw::Channels { found, expected: channels }));
            }
            *entry = (size, len);
            size = size.saturating_add(len * channels);
        }
        let mut values = zeros(size)?;
        let fill = |first: usize, entries: &mut [Entry], mut values: &mut [f64]| {
            for (index, (_, len)) in (first..).zip(entries) {
                let own = values.split_off_mut(..*len * channels).expect("the sizes were added up");
                copy_by_channel(series(index), own);
                *len = preparation.apply(own, *len).map_err(|flaw| flawed(index, flaw))?;
            }
            Ok::<_, Error>(())
        };
        if size <= VALUES_PER_TASK {
            fill(0, &mut entries, &mut values)?;
        } else {
            let (each, mut rest) = (count.div_ceil(size / VALUES_PER_TASK), &mut *values);
            let mut outcomes = vec![Ok(()); count.div_ceil(each)];
            let tasks = entries.chunks_mut(each).zip(&mut outcomes).enumerate().map(
                |(task, (entries, outcome))| {
                    let size = entries.iter().map(|entry| entry.1 * channels).sum();
                    (
                        task * each,
                        entries,
                        rest.split_off_mut(..size).expect("the sizes were added up"),
                        outcome,
                    )
                },
            );
            // Each task keeps its error, so that the one reported is the first by index.
            job.for_each_item(tasks, 16 * size as u64, |(first, entries, values, outcome)| {
                *outcome = fill(first, entries, values)
            })?;
            outcomes.into_iter().collect::<Result<()>>()?;
        }
        Ok(Self { values, entries, channels })
    }

    /// The same series with `convert(channel, value)` for each value.
    pub(crate) fn narrow(&self, convert: impl Fn(usize, f64) -> f32) -> Result<Collection<f32>> {
        let mut values = zeros(self.values.len())?;
        for (series, &(start, len)) in self.iter().zip(&self.entries) {
            for (channel, plane) in values[start..].chunks_mut(len).take(self.channels).enumerate()
            {
                plane
                    .iter_mut()
                    .zip(series.channel(channel))
                    .for_each(|(slot, &value)| *slot = convert(channel, value));
            }
        }
        Ok(Collection {
            values,
            entries: collected(self.entries.iter().copied())?,
            channels: self.channels,
        })
    }
}

fn copy_by_channel(series: ArrayView2<'_, f64>, values: &mut [f64]) {
    for (index, plane) in values.chunks_exact_mut(series.nrows()).enumerate() {
        let channel = series.column(index);
        match channel.as_slice() {
            Some(contiguous) => plane.copy_from_slice(contiguous),
            None => plane.iter_mut().enumerate().for_each(|(time, slot)| *slot = channel[time]),
        }
    }
}
