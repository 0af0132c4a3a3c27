//! What to compute, and how the last row of a table becomes a distance.

use std::sync::LazyLock;

use crate::collection::Collection;
use crate::error::{Error, Result};
use crate::pattern::Pattern;
use crate::prepare::Preparation;
use crate::window::{self, BandShape, Span, Window};

/// How the differences in the channels make one local cost.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Cost {
    #[default]
    SquaredEuclidean,
    Euclidean,
    Manhattan,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Normalize {
    #[default]
    None,
    Path,
    Length,
    PathAfterRoot,
}

/// The DTW options. The caller has refused the combinations that have no meaning.
#[derive(Clone, Debug)]
pub struct Measure {
    pub preparation: Preparation,
    pub cost: Cost,
    /// What a local cost of 1 is worth. It is a power of two, so applying it last is exact.
    pub unit: f64,
    pub root: bool,
    pub normalize: Normalize,
    pub window: Window,
    /// `None` is the default pattern, which has kernels of its own.
    pub pattern: Option<Pattern>,
    pub penalty: f64,
    pub open_begin: bool,
    pub open_end: bool,
    pub phase_weight: Option<f64>,
    pub soft: Option<f64>,
    pub independent: bool,
    pub max_distance: f64,
    /// Whether swapping the two series leaves the distance as it is.
    pub symmetric: bool,
    /// Whether local costs may be negative, as the caller's own may.
    pub signed: bool,
    /// Whether each cell carries the column where its path began. Only a search sets this.
    pub tracks_starts: bool,
}

impl Default for Measure {
    fn default() -> Self {
        Self {
            preparation: Preparation::default(),
            cost: Cost::default(),
            unit: 1.0,
            root: true,
            normalize: Normalize::None,
            window: Window::Full,
            pattern: None,
            penalty: 0.0,
            open_begin: false,
            open_end: false,
            phase_weight: None,
            soft: None,
            independent: false,
            max_distance: f64::INFINITY,
            symmetric: true,
            signed: false,
            tracks_starts: false,
        }
    }
}

/// Where the best path meets the last row.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct End {
    pub column: usize,
    pub sum: f64,
    /// The cells on the path, if the measure counts them.
    pub steps: f64,
}

impl End {
    pub const NOWHERE: Self = Self { column: 0, sum: f64::INFINITY, steps: 1.0 };
}

impl Measure {
    /// The pattern, for jobs that only the interpreter can do even if it is the default.
    pub(crate) fn steps(&self) -> &Pattern {
        static DEFAULT: LazyLock<Pattern> = LazyLock::new(Pattern::symmetric1);
        self.pattern.as_ref().unwrap_or_else(|| &DEFAULT)
    }

    pub(crate) fn counts_steps(&self) -> bool {
        matches!(self.normalize, Normalize::Path | Normalize::PathAfterRoot)
    }

    /// Only the tagged rule can compare negative sums.
    pub(crate) fn is_tagged(&self) -> bool {
        self.counts_steps() || self.tracks_starts || self.signed
    }

    /// Whether a sum only grows along a path that visits every row, which all pruning relies on.
    pub(crate) fn is_prunable(&self) -> bool {
        self.pattern.is_none() && self.soft.is_none() && !self.signed
    }

    /// Roughly the work in one table.
    pub fn effort(&self, n: usize, m: usize, channels: usize) -> u64 {
        let moves = self.pattern.as_ref().map_or(0, |pattern| 2 * pattern.moves.len());
        let each = channels + moves + if self.soft.is_some() { 20 } else { 0 };
        (n as u64)
            .saturating_mul(self.window.typical_width(n, m) as u64 + 4)
            .saturating_mul(each as u64)
    }

    /// Replaces `spans` with the window's rows, if they admit a path.
    pub(crate) fn fill_spans(&self, n: usize, m: usize, spans: &mut Vec<Span>) -> Result<()> {
        self.window.fill(n, m, spans)?;
        if matches!(self.window, Window::Full | Window::Band(_, BandShape::Widened)) {
            return Ok(());
        }
        // Other patterns may leap over gaps, so only their table can tell.
        if self.pattern.is_none() && matches!(self.window, Window::Region(_)) {
            window::tighten(spans);
        }
        let begins = self.open_begin || spans[0].columns().contains(&0);
        let ends = self.open_end || spans[n - 1].columns().contains(&(m - 1));
        if begins && ends && (self.pattern.is_some() || window::is_connected(spans)) {
            return Ok(());
        }
        Err(Error::NoPath { n, m, remedy: self.window.remedy(n, m) })
    }

    /// Fails now, and not deep into a job, if the window cannot join the most unlike lengths.
    pub(crate) fn refuse_extreme_lengths(&self, xs: &Collection, ys: &Collection) -> Result<()> {
        let (rows, columns, mut spans) = (xs.length_range(), ys.length_range(), Vec::new());
        self.fill_spans(rows.0, columns.1, &mut spans)?;
        self.fill_spans(rows.1, columns.0, &mut spans)
    }

    /// The factor on the cost of a cell `offset` away from the diagonal.
    pub(crate) fn weight(steepness: f64, offset: usize, n: usize, m: usize) -> f64 {
        1.0 / (1.0 + (-steepness * (offset as f64 - n.max(m) as f64 / 2.0)).exp())
    }

    fn pattern_length(&self, n: usize, matched: usize) -> Option<f64> {
        let (a, b) = self.pattern.as_ref()?.normalization?;
        Some((a * n + b * matched) as f64)
    }

    /// Picks the end in a last row that covers `span` and holds `cell(column)`, a sum and a count.
    #[inline(always)]
    pub(crate) fn end(
        &self,
        n: usize,
        m: usize,
        span: Span,
        cell: impl Fn(usize) -> (f64, f64),
    ) -> End {
        let end = |column| {
            let (sum, steps) = cell(column);
            End { column, sum, steps }
        };
        if !self.open_end {
            return end(m - 1);
        }
        let score = |end: &End| end.sum / self.pattern_length(n, end.column + 1).unwrap_or(1.0);
        let ends = span.before(m).columns().map(end);
        ends.fold(End::NOWHERE, |best, end| if score(&end) < score(&best) { end } else { best })
    }

    /// The distance, or infinity if that is above `limit`.
    #[inline(always)]
    pub(crate) fn distance(&self, end: End, n: usize, m: usize, limit: f64) -> Result<f64> {
        let sum = end.sum * self.unit;
        let mean = match self.normalize {
            Normalize::None | Normalize::PathAfterRoot => sum,
            Normalize::Path => sum / end.steps,
            Normalize::Length => {
                sum / self.pattern_length(n, end.column + 1).unwrap_or((n + m) as f64)
            }
        };
        let rooted = if self.root { mean.sqrt() } else { mean };
        let distance =
            if self.normalize == Normalize::PathAfterRoot { rooted / end.steps } else { rooted };
        if !distance.is_finite() {
            return self.without_distance(sum, n, m, limit);
        }
        Ok(if distance <= limit { distance } else { f64::INFINITY })
    }

    #[cold]
    fn without_distance(&self, sum: f64, n: usize, m: usize, limit: f64) -> Result<f64> {
        if sum.is_finite() {
            Err(Error::Invalid(format!(
                "root=True has no meaning for a negative sum of costs ({sum})"
            )))
        } else if self.pattern.is_some() {
            let remedy = "the step pattern limits the slope too much for these lengths and this window; \
                          use a freer pattern, such as \"symmetric2\", or a wider window";
            Err(Error::NoPath { n, m, remedy: remedy.into() })
        } else if sum > 0.0 && self.cutoff(n, m, limit).is_finite() {
            Ok(f64::INFINITY)
        } else {
            Err(Error::Overflow)
        }
    }

    /// A sum above this gives a distance above `limit`, even after rounding.
    #[inline]
    pub(crate) fn cutoff(&self, n: usize, m: usize, limit: f64) -> f64 {
        if limit == f64::INFINITY || !self.is_prunable() {
            return f64::INFINITY;
        }
        let longest_path = (n + m) as f64;
        let (after_root, before_root) = match self.normalize {
            Normalize::None => (1.0, 1.0),
            Normalize::Path | Normalize::Length => (1.0, longest_path),
            Normalize::PathAfterRoot => (longest_path, 1.0),
        };
        let rooted = limit * after_root;
        let sum = if self.root { rooted * rooted } else { rooted } * before_root;
        (sum * (1.0 + 1e-6) + f64::MIN_POSITIVE) / self.unit
    }
}
