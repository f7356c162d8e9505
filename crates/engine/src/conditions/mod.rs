//! Launch conditions, and the launcher that applies them.

mod record;
pub(crate) mod tables;

pub(crate) use record::note_end;
