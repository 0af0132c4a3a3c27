//! The recurrences.
//!
//! The default one is written once, as a [`rule::Rule`] and a [`cost::local`], generic over vector
//! lanes. Two schedules run it: [`sweep`] gives each lane its own pair, and [`wavefront`] spreads
//! one pair over the lanes. The [`interpreter`] runs every other step pattern.
//!
//! Nothing here fuses a multiply with an add or reorders a sum, so every schedule and every vector
//! width gives the bits of the textbook loop.

pub(crate) mod bound;
mod cost;
pub(crate) mod interpreter;
mod lanes;
mod rule;
mod soft;
pub(crate) mod sweep;
pub(crate) mod wavefront;

pub(crate) use lanes::{Real, lane_count};
