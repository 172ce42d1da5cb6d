//! Which blocks refer to which.
