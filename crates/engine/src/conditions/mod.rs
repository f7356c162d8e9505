//! Launch conditions, and the launcher that applies them.

mod launcher;
mod manage;
mod reading;
mod record;
pub(crate) mod stranded;
mod survey;
mod switching;
pub(crate) mod waiting;

pub use launcher::Launcher;
pub(crate) use record::note_end;
