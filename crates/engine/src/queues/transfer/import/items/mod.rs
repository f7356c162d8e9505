//! The third step: each row becomes an item, or is refused with its cause.

mod exported;
mod fields;
mod json;
mod notation;
mod schema;
mod sheet;
mod times;
mod values;

use muster_model::Result;
use muster_model::items::NewItem;
use muster_model::transfer::{Column, ImportOptions, RowProblem};

pub use self::schema::Schema;
use super::rows::{Rows, is_json};
use super::table::Table;
use crate::zones::Zone;

/// What the import knows besides the file.
pub struct Context {
    pub options: ImportOptions,
    /// For a time that names none.
    pub zone: Zone,
    pub schema: Schema,
}

/// What was found in the file. Rows come in their order.
pub enum Finding {
    /// Each with its key, if it is part of the data. This comes once, before the first item.
    Columns(Vec<(Column, Option<String>)>),
    Item(u64, Box<NewItem>),
    Invalid(RowProblem),
    PassedOver(u64, &'static str),
    Remark(&'static str),
}

impl Finding {
    fn of(row: u64, item: Result<NewItem, RowProblem>) -> Self {
        item.map_or_else(Self::Invalid, |item| Self::Item(row, Box::new(item)))
    }
}

/// `found` fails when nobody wants more.
pub fn read(
    rows: &Rows,
    context: &Context,
    found: &mut dyn FnMut(Finding) -> Result<()>,
) -> Result<()> {
    rows.remark.map_or(Ok(()), |remark| found(Finding::Remark(remark)))?;
    if is_json(rows.format) {
        return json::read(rows, context, found);
    }
    sheet::read(&Table::new(&rows.spool, &context.options)?, context, found)
}
