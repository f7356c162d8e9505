//! Files in and out.

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::items::{BulkMode, NewItem};

words! {
    pub enum ImportFormat { Csv, Tsv, Xlsx, Json, Jsonl }
}

words! {
    /// How to read a date such as 01/02/2027.
    pub enum DateOrder { DayFirst, MonthFirst }
}

words! {
    #[derive(Default)]
    pub enum ExportFormat {
        #[default]
        Csv,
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
    /// Needed only for dates that could be read either way.
    pub date_order: Option<DateOrder>,
    /// Such as `windows-1252`, for text that is neither UTF-8 nor marked as UTF-16.
    pub encoding: Option<String>,
    /// The row that names the columns, counted from 1, if it is not found unaided.
    pub header_row: Option<u64>,
    /// The worksheet, if several have content.
    pub sheet: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Imported {
    /// In a preview, those that would be.
    pub added: u64,
    /// Rows skipped because their unique reference is in use.
    pub duplicates: u64,
    pub invalid: u64,
    /// The first 100 invalid rows.
    pub problems: Vec<RowProblem>,
    /// In a preview, the first 20 rows that were read.
    #[serde(default)]
    pub sample: Vec<SampleRow>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct SampleRow {
    pub row: u64,
    pub duplicate: bool,
    pub item: NewItem,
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
