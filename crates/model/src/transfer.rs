//! Files in and out.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::items::{BulkMode, NewItem};
use crate::{DateTime, QueueId};

/// In place of a column's name, it says that no column sets the field.
pub const NO_COLUMN: &str = "-";

words! {
    pub enum ImportFormat { Csv, Tsv, Xlsx, Xlsm, Xlsb, Xls, Ods, Json, Jsonl }
}

words! {
    /// How to read a date such as 01/02/2027.
    pub enum DateOrder { DayFirst, MonthFirst }
}

words! {
    /// How to read a number such as 1,234.
    pub enum DecimalMark { Point, Comma }
}

words! {
    pub enum RowChoice { Skip, Import }
}

words! {
    /// What a column can set, besides the item's data.
    pub enum ItemField { Reference, Priority, Deadline, Postpone, Tags, MaxAttempts }
}

impl ItemField {
    /// The name of the option that chooses its column.
    pub fn option(self) -> String {
        format!("{self}_column")
    }
}

/// The name of the column that sets each field.
pub type Mapping = BTreeMap<ItemField, String>;

words! {
    /// To a robot a date is text, as 2027-03-31. `json` is a list or an object.
    pub enum ValueType { Text, Number, Boolean, Date, Json, Null }
}

words! {
    #[derive(Default)]
    pub enum ExportFormat {
        #[default]
        Csv,
        Xlsx,
        Jsonl,
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, IntoParams)]
#[serde(default, deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct ImportOptions {
    /// By default it is told from how the file begins.
    pub format: Option<ImportFormat>,
    /// Add nothing, and say what would be added.
    pub preview: bool,
    /// With `each`, invalid rows are skipped and the others added.
    pub mode: BulkMode,
    /// Needed only if all of a column's dates could be read either way.
    pub date_order: Option<DateOrder>,
    /// Needed only if all of a column's numbers could be read either way.
    pub decimal: Option<DecimalMark>,
    /// Such as `windows-1252`, for text that is neither UTF-8 nor marked as UTF-16.
    pub encoding: Option<String>,
    /// `comma`, `semicolon`, `tab`, `pipe`, the character itself, or `none` for one column.
    pub separator: Option<String>,
    /// The row that names the columns, counted from 1, if it is not found unaided.
    pub header_row: Option<u64>,
    /// The worksheet, if several have content.
    pub sheet: Option<String>,
    /// Needed if the sheet hides rows, as a filter does.
    pub hidden_rows: Option<RowChoice>,
    /// For rows that look like totals, notes, units or a second header. Without it they are invalid.
    pub doubtful_rows: Option<RowChoice>,
    /// The column that sets the reference, or `-` for none. It stays in the data too.
    pub reference_column: Option<String>,
    /// Like `reference_column`.
    pub priority_column: Option<String>,
    /// Like `reference_column`.
    pub deadline_column: Option<String>,
    /// Like `reference_column`.
    pub postpone_column: Option<String>,
    /// Like `reference_column`.
    pub tags_column: Option<String>,
    /// Like `reference_column`.
    pub max_attempts_column: Option<String>,
    /// Refuse the import if the name has passed to a queue with another id.
    pub queue_id: Option<QueueId>,
}

impl ImportOptions {
    /// The columns that were named for fields.
    pub fn mapping(&self) -> Mapping {
        let named = [
            (ItemField::Reference, &self.reference_column),
            (ItemField::Priority, &self.priority_column),
            (ItemField::Deadline, &self.deadline_column),
            (ItemField::Postpone, &self.postpone_column),
            (ItemField::Tags, &self.tags_column),
            (ItemField::MaxAttempts, &self.max_attempts_column),
        ];
        let named =
            named.into_iter().filter_map(|(field, name)| Some((field, name.as_ref()?.trim())));
        named
            .filter(|(_, name)| !name.is_empty())
            .map(|(field, name)| (field, name.into()))
            .collect()
    }
}

/// A message names an option between backticks, as the API spells it. This puts in its place what
/// `name` calls it, such as a flag or a field's label.
pub fn with_option_names(message: &str, name: impl Fn(&str) -> Option<String>) -> String {
    let mut words = message.split('`').skip(1);
    let known = std::iter::from_fn(|| words.find_map(|word| Some((word, name(word)?))));
    known.fold(message.to_owned(), |text, (word, name)| text.replace(&format!("`{word}`"), &name))
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct Imported {
    /// In a preview, those that would be.
    pub added: u64,
    /// Rows skipped because their unique reference is in use.
    pub duplicates: u64,
    pub invalid: u64,
    /// Other rows that are not empty and make no item, such as a title. The header is not counted.
    pub skipped: u64,
    /// The first 100 invalid rows.
    pub problems: Vec<RowProblem>,
    /// The duplicates and the skipped rows. For each cause, the first 200 stretches are listed.
    pub passed_over: Vec<PassedOver>,
    /// What else of the file does not reach the items.
    pub remarks: Vec<String>,
    /// In a preview, the first 20 rows that were read.
    pub sample: Vec<SampleRow>,
    /// In a preview, the file's columns.
    pub columns: Vec<Column>,
    /// The latest earlier import of the same rows into this queue.
    pub imported_before: Option<EarlierImport>,
}

impl Imported {
    /// How many duplicates and skipped rows `passed_over` leaves out.
    pub fn unlisted(&self) -> u64 {
        let listed = self.passed_over.iter().map(|rows| rows.last_row - rows.row + 1).sum();
        (self.duplicates + self.skipped).saturating_sub(listed)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct SampleRow {
    pub row: u64,
    pub duplicate: bool,
    pub item: NewItem,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[schema(as = ImportColumn)]
pub struct Column {
    pub name: String,
    /// The fields that it sets.
    pub fields: Vec<ItemField>,
    /// What its values are in the items' data.
    pub types: Vec<ValueType>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct EarlierImport {
    pub at: DateTime,
    pub by: String,
    pub added: u64,
}

/// Rows that follow each other, and were passed over for the same cause.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct PassedOver {
    pub row: u64,
    pub last_row: u64,
    pub cause: String,
}

impl PassedOver {
    /// Such as "3" or "3 to 7".
    pub fn rows(&self) -> String {
        match self.row == self.last_row {
            true => self.row.to_string(),
            false => format!("{} to {}", self.row, self.last_row),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct RowProblem {
    /// As a spreadsheet numbers it; in JSON Lines the line, and in JSON the element, from 1.
    pub row: u64,
    pub column: Option<String>,
    pub cause: String,
}

impl std::fmt::Display for RowProblem {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match &self.column {
            Some(column) => write!(formatter, "Row {}, column {column}: {}", self.row, self.cause),
            None => write!(formatter, "Row {}: {}", self.row, self.cause),
        }
    }
}
