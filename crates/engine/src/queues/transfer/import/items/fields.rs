//! Which columns set an item's fields, and how their values are read.

use muster_model::items::NewItem;
use muster_model::transfer::{ItemField, Mapping, NO_COLUMN, RowProblem};
use muster_model::{Error, Result};

use super::values::Converter;
use crate::queues::transfer::import::refusals::undecided;
use crate::queues::transfer::layout::field_named;

/// The field that a column sets by its name alone. It is then no part of the data.
pub fn by_name(name: &str, mapping: &Mapping) -> Option<ItemField> {
    field_named(name).filter(|field| {
        mapping.get(field).is_none_or(|mapped| mapped.eq_ignore_ascii_case(name.trim()))
    })
}

/// The place among `names` of the column that each option names. Letter case and spacing matter only between two.
pub fn mapped(names: &[&str], mapping: &Mapping) -> Result<Vec<(ItemField, usize)>> {
    let find = |(&field, wanted): (&ItemField, &String)| {
        let exact = names.iter().position(|name| name == wanted);
        let place =
            exact.or_else(|| names.iter().position(|name| as_read(name) == as_read(wanted)));
        place.map(|place| (field, place)).ok_or_else(|| no_such_column(field, wanted, names))
    };
    mapping.iter().filter(|(_, name)| *name != NO_COLUMN).map(find).collect()
}

/// A header's cell often breaks its name over two lines.
fn as_read(name: &str) -> String {
    Vec::from_iter(name.split_whitespace()).join(" ").to_lowercase()
}

fn no_such_column(field: ItemField, wanted: &str, names: &[&str]) -> Error {
    const SHOWN: usize = 30;
    let (option, more) = (field.option(), if names.len() > SHOWN { ", …" } else { "" });
    let names = Vec::from_iter(names.iter().copied().filter(|name| !name.is_empty()).take(SHOWN))
        .join(", ");
    undecided(
        &option,
        format!("The file has no column “{wanted}”. Set `{option}` to one of: {names}{more}."),
    )
}

/// `text` is trimmed, and not empty.
pub fn set(
    item: &mut NewItem,
    field: ItemField,
    (column, text): (&str, &str),
    converter: &Converter,
) -> Result<(), String> {
    let moment = || converter.notation.time(column, text)?.moment(converter.zone);
    match field {
        ItemField::Reference if is_rounded(text) => {
            return Err(format!(
                "“{text}” is a long number that a spreadsheet has rounded. Format its column as text, and fill it again."
            ));
        }
        ItemField::Reference => item.reference = Some(text.to_owned()),
        ItemField::Priority => item.priority = Some(priority(text)?),
        ItemField::Deadline => item.deadline = Some(moment()?),
        ItemField::Postpone => item.not_before = Some(moment()?),
        ItemField::Tags => {
            item.tags = serde_json::from_str(text)
                .unwrap_or_else(|_| text.split([',', ';']).map(str::to_owned).collect());
        }
        ItemField::MaxAttempts => {
            item.max_attempts =
                Some(whole(text).ok_or_else(|| format!("“{text}” is not a whole number."))?);
        }
    }
    Ok(())
}

/// Excel saves 1234567890123456 in CSV as 1.23457E+15, which many references would share.
fn is_rounded(text: &str) -> bool {
    matches!(text.as_bytes(), [b'1'..=b'9', b'.' | b',', digits @ .., b'E', b'+', b'1'..=b'9', b'0'..=b'9']
        if digits.iter().all(u8::is_ascii_digit))
}

/// A column that had an empty cell often comes back with its whole numbers written as 2.0.
fn whole(text: &str) -> Option<i32> {
    let digits = text.split_once(['.', ',']).filter(|(_, zeros)| matches!(*zeros, "0" | "00"));
    digits.map_or(text, |(digits, _)| digits).parse().ok()
}

fn priority(text: &str) -> Result<i32, String> {
    let named =
        ["low", "normal", "high"].iter().zip(1..).find(|(name, _)| name.eq_ignore_ascii_case(text));
    named.map(|(_, priority)| priority).or_else(|| whole(text)).ok_or_else(|| {
        format!(
            "“{text}” is not a priority. Write low, normal, high or a whole number, or set `priority_column` \
             to {NO_COLUMN} (none) to keep this column as data."
        )
    })
}

pub fn problem(row: u64, column: &str, cause: String) -> RowProblem {
    RowProblem { row, column: Some(column.to_owned()), cause }
}

/// `column_of` names the column that set a field.
pub fn checked<'a>(
    row: u64,
    item: NewItem,
    column_of: impl Fn(ItemField) -> Option<&'a str>,
) -> Result<NewItem, RowProblem> {
    item.checked().map_err(|error| {
        let field = error.field.as_deref().and_then(|name| field_named(name).or(name.parse().ok()));
        RowProblem {
            row,
            column: field.and_then(column_of).map(str::to_owned),
            cause: error.detail,
        }
    })
}
