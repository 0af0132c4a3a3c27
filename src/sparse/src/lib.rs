//! Sparse solvers.
