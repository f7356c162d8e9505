//! The answer to an import or a preview, gathered row by row.

use std::collections::{BTreeSet, HashMap};

use muster_model::items::NewItem;
use muster_model::transfer::{Column, Imported, PassedOver, RowProblem, SampleRow, ValueType};
use muster_model::{Code, Error, Result};

use super::items::Finding;
use crate::queues::transfer::cell::{Cell, entries, iso_date, type_of};

const PROBLEMS_KEPT: usize = 100;
const STRETCHES_PER_CAUSE: usize = 200;
const SAMPLE_ROWS: usize = 20;
const TYPED_KEYS: usize = 2_000;

#[derive(Default)]
pub struct Report {
    imported: Imported,
    columns: Vec<(Column, Option<String>)>,
    stretches: HashMap<&'static str, usize>,
    types: HashMap<String, BTreeSet<ValueType>>,
}

impl Report {
    /// Notes all findings but the items, and returns those with their rows.
    pub fn take_items(&mut self, findings: Vec<Finding>) -> Vec<(u64, NewItem)> {
        let mut items = Vec::with_capacity(findings.len());
        for finding in findings {
            match finding {
                Finding::Item(row, item) => items.push((row, *item)),
                Finding::Columns(columns) => self.columns = columns,
                Finding::Invalid(problem) => self.refuse(problem),
                Finding::PassedOver(row, cause) => {
                    self.imported.skipped += 1;
                    self.pass_over(row, cause);
                }
                Finding::Remark(remark)
                    if self.imported.remarks.iter().any(|own| own == remark) => {}
                Finding::Remark(remark) => self.imported.remarks.push(remark.to_owned()),
            }
        }
        items
    }

    /// Notes what became of a row's item.
    pub fn count(&mut self, row: u64, outcome: Result<()>) {
        match outcome {
            Ok(()) => self.imported.added += 1,
            Err(Error { code: Code::DuplicateReference, .. }) => {
                self.imported.duplicates += 1;
                self.pass_over(row, "Its reference is in use, in the queue or in a row above.");
            }
            Err(error) => self.refuse(RowProblem { row, column: None, cause: error.detail }),
        }
    }

    /// Notes what a preview shows of an item.
    pub fn show(&mut self, row: u64, item: NewItem, duplicate: bool) {
        for (key, value) in entries(&item.data).into_iter().flatten() {
            let is_date = |text: &str| {
                iso_date(text).is_some() || chrono::DateTime::parse_from_rfc3339(text).is_ok()
            };
            let kind = match type_of(&value) {
                ValueType::Text if value.as_str() == "\"\"" => continue,
                ValueType::Text
                    if value.as_str().len() < 40 && is_date(&Cell::of_json(&value).text) =>
                {
                    ValueType::Date
                }
                kind => kind,
            };
            if self.types.len() < TYPED_KEYS || self.types.contains_key(&key) {
                self.types.entry(key).or_default().insert(kind);
            }
        }
        if self.imported.sample.len() < SAMPLE_ROWS {
            self.imported.sample.push(SampleRow { row, duplicate, item });
        }
    }

    pub fn first_problem(&self) -> Option<&RowProblem> {
        self.imported.problems.first()
    }

    pub fn finish(self, is_preview: bool) -> Imported {
        let mut imported = self.imported;
        imported.passed_over.sort_by_key(|rows| rows.row);
        for (column, key) in self.columns.into_iter().filter(|_| is_preview) {
            let types = key.and_then(|key| self.types.get(&key)).into_iter().flatten().copied();
            imported.columns.push(Column { types: types.collect(), ..column });
        }
        imported
    }

    fn refuse(&mut self, problem: RowProblem) {
        self.imported.invalid += 1;
        let problems = &mut self.imported.problems;
        problems.insert(problems.partition_point(|other| other.row < problem.row), problem);
        problems.truncate(PROBLEMS_KEPT);
    }

    fn pass_over(&mut self, row: u64, cause: &'static str) {
        let (all, stretches) =
            (&mut self.imported.passed_over, self.stretches.entry(cause).or_default());
        match all.last_mut() {
            Some(last) if last.last_row + 1 == row && last.cause == cause => last.last_row = row,
            _ if *stretches == STRETCHES_PER_CAUSE => {}
            _ => {
                *stretches += 1;
                all.push(PassedOver { row, last_row: row, cause: cause.to_owned() });
            }
        }
    }
}
