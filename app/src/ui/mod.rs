//! The visual system. Pages are made of these parts, and `style/` says how they look.

mod bits;
mod chart;
mod conflict;
mod data;
mod dialog;
mod download;
mod effects;
mod field;
mod filters;
mod form;
mod guards;
mod layout;
mod submit;
mod table;
mod time;
mod toast;
mod upload;
mod words;

pub use bits::*;
pub use chart::*;
pub use data::*;
pub use dialog::*;
pub use download::*;
pub use field::*;
pub use filters::*;
pub use form::*;
pub use guards::*;
pub use layout::*;
pub use table::*;
pub use time::*;
pub use toast::*;
pub use words::*;
