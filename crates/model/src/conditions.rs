//! Launch conditions.
