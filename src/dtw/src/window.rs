//! Windows. Inside, each is one thing: a span of columns for each row of the table.

use std::ops::Range;
use std::sync::Arc;

use warpmatch_runtime::reserve;

use crate::error::{Error, Result};

/// The columns `lo..hi` of one row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Span {
    lo: u32,
    hi: u32,
}

impl Span {
    #[inline(always)]
    pub fn new(lo: usize, hi: usize) -> Self {
        Self { lo: lo.min(hi) as u32, hi: hi as u32 }
    }

    #[inline(always)]
    pub fn lo(self) -> usize {
        self.lo as usize
    }

    #[inline(always)]
    pub fn hi(self) -> usize {
        self.hi as usize
    }

    #[inline(always)]
    pub fn columns(self) -> Range<usize> {
        self.lo()..self.hi()
    }

    pub fn hull(self, other: Self) -> Self {
        Self { lo: self.lo.min(other.lo), hi: self.hi.max(other.hi) }
    }

    /// The part left of column `end`.
    #[inline(always)]
    pub fn before(self, end: usize) -> Self {
        Self::new(self.lo(), self.hi().min(end))
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Radius {
    Samples(usize),
    /// A share of the longer series, rounded up.
    Share(f64),
}

impl Radius {
    fn samples(self, longer: usize) -> usize {
        match self {
            Self::Samples(radius) => radius.min(longer),
            // 0.07 * 100 is a hair above 7 in floating point, and must not become 8.
            Self::Share(share) => {
                (share * longer as f64 * (1.0 - 4.0 * f64::EPSILON)).ceil() as usize
            }
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BandShape {
    Widened,
    Strict,
    Slanted,
}

/// The caller's own `lo..hi` for each row.
#[derive(Clone, Debug)]
pub struct Region {
    rows: Arc<Vec<(usize, usize)>>,
    mean_width: usize,
}

impl Region {
    pub fn new(rows: Vec<(usize, usize)>) -> Self {
        let widths = rows.iter().map(|row| row.1.saturating_sub(row.0));
        let mean_width = widths.fold(0, usize::saturating_add).div_ceil(rows.len().max(1));
        Self { rows: Arc::new(rows), mean_width }
    }
}

#[derive(Clone, Debug, Default)]
pub enum Window {
    #[default]
    Full,
    Band(Radius, BandShape),
    Parallelogram {
        slope: f64,
    },
    Region(Region),
}

impl Window {
    /// Replaces `spans` with the rows of an `n` by `m` table.
    pub(crate) fn fill(&self, n: usize, m: usize, spans: &mut Vec<Span>) -> Result<()> {
        spans.clear();
        reserve(spans, n)?;
        let (last_i, last_j) = (n - 1, m - 1);
        match *self {
            Self::Full => spans.resize(n, Span::new(0, m)),
            Self::Band(radius, BandShape::Slanted) if last_i > 0 => {
                let reach = radius.samples(n.max(m)) as u128 * last_i.max(last_j) as u128;
                spans.extend((0..n).map(|i| {
                    let centre = i as u128 * last_j as u128;
                    let lo = centre.saturating_sub(reach).div_ceil(last_i as u128);
                    let hi = ((centre + reach) / last_i as u128 + 1).min(m as u128);
                    Span::new(lo as usize, hi as usize)
                }));
            }
            Self::Band(_, BandShape::Slanted) => spans.push(Span::new(0, m)),
            Self::Band(radius, shape) => {
                let (radius, widen) =
                    (radius.samples(n.max(m)), usize::from(shape == BandShape::Widened));
                let below = radius + widen * n.saturating_sub(m);
                let above = radius + widen * m.saturating_sub(n);
                spans.extend(
                    (0..n).map(|i| Span::new(i.saturating_sub(below), m.min(i + above + 1))),
                );
            }
            Self::Parallelogram { slope } => spans.extend((0..n).map(|i| {
                let (from_start, to_end) = (cone(i, slope), cone(last_i - i, slope));
                let lo = from_start.0.max(last_j.saturating_sub(to_end.1));
                Span::new(lo, from_start.1.saturating_add(1).min(m.saturating_sub(to_end.0)))
            })),
            Self::Region(Region { ref rows, .. }) => {
                let widest = rows.iter().map(|row| row.1).max().unwrap_or(0);
                if rows.len() != n || widest > m {
                    return Err(Error::Invalid(format!(
                        "window is a Region of {} rows that reaches column {widest}, but the table has {n} rows and {m} columns",
                        rows.len()
                    )));
                }
                spans.extend(rows.iter().map(|&(lo, hi)| Span::new(lo, hi)));
            }
        }
        Ok(())
    }

    /// Roughly the columns in a row, for sizing work.
    pub(crate) fn typical_width(&self, n: usize, m: usize) -> usize {
        match self {
            Self::Full => m,
            Self::Band(radius, _) => m.min(2 * radius.samples(n.max(m)) + 1 + n.abs_diff(m)),
            Self::Parallelogram { slope } => 1 + (m as f64 * (1.0 - 2.0 / (slope + 1.0))) as usize,
            Self::Region(region) => m.min(region.mean_width),
        }
    }

    /// What would let single steps cross an `n` by `m` table.
    pub(crate) fn remedy(&self, n: usize, m: usize) -> String {
        match self {
            Self::Band(_, BandShape::Strict) => {
                format!(
                    "a strict band needs a radius of at least {}; or use the default shape, which widens",
                    n.abs_diff(m)
                )
            }
            Self::Full | Self::Band(..) => "a slanted band needs a radius of at least 1".into(),
            Self::Parallelogram { slope } if n.min(m) > 1 => {
                let ratio = (n.max(m) - 1) as f64 / (n.min(m) - 1) as f64;
                let works = |&slope: &f64| {
                    let mut spans = Vec::new();
                    Self::Parallelogram { slope }.fill(n, m, &mut spans).is_ok()
                        && joins_corners(&spans, m)
                };
                let steeper =
                    (0..8).map(|more| ratio.max(*slope).floor() + f64::from(1 << more)).find(works);
                let advice =
                    steeper.map_or(String::new(), |slope| format!("Parallelogram({slope}) or "));
                format!("the parallelogram's slope of {slope} is too small; use {advice}a band")
            }
            Self::Parallelogram { .. } => {
                "a parallelogram cannot hold a single point; use a band".into()
            }
            Self::Region(_) => {
                "the Region must hold both corners, and each row must touch the next".into()
            }
        }
    }
}

/// The least and the greatest `j` with `i <= slope * j` and `j <= slope * i`, exactly as those
/// products round, so that the window is the same whichever series comes first.
fn cone(i: usize, slope: f64) -> (usize, usize) {
    let row = i as i64 as f64;
    let guess = (row / slope) as i64;
    let least = guess + i64::from(slope * (guess as f64) < row);
    (least as usize, (slope * row) as i64 as usize)
}

/// Drops the cells that no unbroken, monotone path can use, so that both edges only move right.
pub(crate) fn tighten(spans: &mut [Span]) {
    for i in 1..spans.len() {
        spans[i].lo = spans[i].lo.max(spans[i - 1].lo);
        let above = spans.len() - 1 - i;
        spans[above].hi = spans[above].hi.min(spans[above + 1].hi);
    }
}

/// Whether single steps lead from the first row to the last, in tight spans.
pub(crate) fn is_connected(spans: &[Span]) -> bool {
    let filled = spans.iter().fold(true, |all, span| all & (span.lo < span.hi));
    spans.iter().zip(&spans[1..]).fold(filled, |all, (above, below)| all & (below.lo <= above.hi))
}

fn joins_corners(spans: &[Span], m: usize) -> bool {
    spans[0].lo == 0 && spans[spans.len() - 1].hi() == m && is_connected(spans)
}
