//! Dynamic time warping.
//!
//! A [`Measure`] says what to compute and a [`Collection`] holds checked, prepared series. The
//! recurrences are in `kernel`; the other modules decide which cells and pairs to give them.

mod barycenter;
mod batch;
mod best;
mod collection;
mod error;
mod grid;
mod kernel;
mod measure;
mod nearest;
mod pair;
mod pairwise;
mod path;
mod pattern;
mod prepare;
mod search;
mod single;
mod table;
mod tiles;
mod views;
mod window;

pub use barycenter::improve_centre;
pub use best::{NOBODY, Neighbour};
pub use collection::{Collection, Series};
pub use error::{Error, Result};
pub use measure::{Cost, Measure, Normalize};
pub use nearest::nearest;
pub use pair::{Pair, RowCosts};
pub use pairwise::{Layout, Matrix, Precision, Slot};
pub use path::Alignment;
pub use pattern::{Move, Pattern};
pub use prepare::{LARGEST_COST, Missing, Preparation};
pub use search::{Match, Read, Search};
pub use window::{BandShape, Radius, Region, Window};
