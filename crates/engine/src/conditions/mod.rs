//! Launch conditions, and the launcher that applies them.

mod launcher;
mod manage;
mod reading;
mod record;
mod survey;
pub(crate) mod tables;

pub use launcher::Launcher;
pub(crate) use record::note_end;
