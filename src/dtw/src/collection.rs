//! Series in the layout that the kernels read: one channel after another.

use ndarray::ArrayView2;
use warpmatch_runtime::reserve;

use crate::error::{Error, Flaw, Result};
use crate::prepare::Preparation;

/// Columns are stored as `u32`.
const LONGEST: usize = 4_000_000_000;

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

/// A private, checked copy of any number of series with the same channels.
#[derive(Clone, Default)]
pub struct Collection<T = f64> {
    values: Vec<T>,
    /// The points in all the series up to and including each.
    ends: Vec<usize>,
    channels: usize,
}

impl<T> Collection<T> {
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    pub fn channels(&self) -> usize {
        self.channels
    }

    pub fn points(&self) -> usize {
        self.ends.last().copied().unwrap_or(0)
    }

    #[inline]
    pub fn get(&self, index: usize) -> Series<'_, T> {
        let start = if index == 0 { 0 } else { self.ends[index - 1] };
        let len = self.ends[index] - start;
        let values = &self.values[start * self.channels..][..len * self.channels];
        Series { values, len, channels: self.channels, pitch: len }
    }

    pub fn iter(&self) -> impl Iterator<Item = Series<'_, T>> {
        (0..self.len()).map(|index| self.get(index))
    }

    /// The shortest and the longest length.
    pub(crate) fn length_range(&self) -> (usize, usize) {
        self.iter().fold((usize::MAX, 0), |(least, most), s| (least.min(s.len), most.max(s.len)))
    }
}

impl Collection {
    /// An empty collection. With `channels` 0, its first series sets the count.
    pub fn new(channels: usize) -> Self {
        Self { channels, ..Self::default() }
    }

    pub fn reserve(&mut self, series: usize, values: usize) -> Result<()> {
        reserve(&mut self.ends, series)?;
        Ok(reserve(&mut self.values, values)?)
    }

    /// Copies in a `(time, channels)` array, and only then checks it: its owner may be writing.
    pub fn push(
        &mut self,
        series: ArrayView2<'_, f64>,
        preparation: &Preparation,
        name: impl FnOnce() -> String,
    ) -> Result<()> {
        let (len, channels) = series.dim();
        let flawed = |flaw| Error::BadSeries { series: name(), flaw };
        if series.is_empty() {
            return Err(flawed(Flaw::Empty));
        } else if len > LONGEST {
            return Err(flawed(Flaw::TooLong { found: len, limit: LONGEST }));
        } else if self.channels != 0 && channels != self.channels {
            return Err(flawed(Flaw::Channels { found: channels, expected: self.channels }));
        }
        self.reserve(1, series.len())?;
        let start = self.values.len();
        for channel in series.columns() {
            match channel.as_slice() {
                Some(contiguous) => self.values.extend_from_slice(contiguous),
                None => self.values.extend((0..len).map(|time| channel[time])),
            }
        }
        let prepared = preparation.apply(&mut self.values[start..], len);
        self.values.truncate(start + prepared.as_ref().map_or(0, |len| len * channels));
        self.ends.push(self.points() + prepared.map_err(flawed)?);
        self.channels = channels;
        Ok(())
    }

    /// The same series with `convert(channel, value)` for each value.
    pub(crate) fn map<T>(&self, convert: impl Fn(usize, f64) -> T) -> Result<Collection<T>> {
        let mut values = Vec::new();
        reserve(&mut values, self.values.len())?;
        for series in self.iter() {
            for channel in 0..self.channels {
                values.extend(series.channel(channel).iter().map(|&value| convert(channel, value)));
            }
        }
        Ok(Collection { values, ends: self.ends.clone(), channels: self.channels })
    }
}
