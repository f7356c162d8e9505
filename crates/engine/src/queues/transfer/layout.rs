//! The columns of an exported sheet. The export writes by these rules and the import reads by them.
//!
//! A sheet cannot tell the text "false" from false, or an empty text from null or from no key.
//! So each row lists its keys and their types in a last column, and the cells stay as people expect.

use std::borrow::Cow;

use muster_model::transfer::ItemField;

/// What has become of each item. An import leaves these out.
pub const STATE: [&str; 8] = [
    "Item id",
    "Item status",
    "Item progress",
    "Item attempts",
    "Item error",
    "Item output",
    "Item created",
    "Item updated",
];
/// These set their fields in any file, and in any letter case.
pub const FIELDS: [(&str, ItemField); 5] = [
    ("Reference", ItemField::Reference),
    ("Priority", ItemField::Priority),
    ("Deadline", ItemField::Deadline),
    ("Postpone", ItemField::Postpone),
    ("Tags", ItemField::Tags),
];
pub const MAX_ATTEMPTS: &str = "Item max attempts";
/// A JSON object with the type of each key, or one type for the whole data. In place of `number` it
/// has the number itself, where a workbook would lose its spelling, such as the zero of 120.50.
pub const TYPES: &str = "Item types";
/// Only in a workbook, whose dates have no zone: a JSON object with the exact deadline and postponement.
pub const TIMES: &str = "Item times";
/// Holds data that is not an object, or whose keys do not fit into a sheet.
pub const WHOLE_DATA: &str = "Data";

const KEY_PREFIX: &str = "data.";

pub fn field_named(name: &str) -> Option<ItemField> {
    let mut all = FIELDS.iter().chain(&[("not_before", ItemField::Postpone)]);
    all.find(|(own, _)| own.eq_ignore_ascii_case(name.trim())).map(|&(_, field)| field)
}

/// Whether the export adds this column for its own use.
pub fn is_own(name: &str) -> bool {
    STATE.contains(&name) || [MAX_ATTEMPTS, TYPES, TIMES].contains(&name)
}

/// The name of the column that holds a key of the data.
pub fn column_of(key: &str) -> Cow<'_, str> {
    let is_plain = !key.is_empty() && key.trim() == key && !key.contains(char::is_control);
    if !is_plain || continued(key).is_some() {
        format!("{KEY_PREFIX}{}", serde_json::json!(key)).into()
    } else if is_own(key) || field_named(key).is_some() || key.starts_with(KEY_PREFIX) {
        format!("{KEY_PREFIX}{key}").into()
    } else {
        key.into()
    }
}

/// The inverse of [`column_of`].
pub fn key_of(column: &str) -> String {
    let Some(key) = column.strip_prefix(KEY_PREFIX) else { return column.to_owned() };
    serde_json::from_str(key).unwrap_or_else(|_| key.to_owned())
}

/// The name of a column that holds the rest of texts that are too long for a workbook's cell.
pub fn continuation(column: &str, part: usize) -> String {
    format!("{column} [part {part}]")
}

/// The inverse of [`continuation`].
pub fn continued(name: &str) -> Option<(&str, usize)> {
    let (column, part) = name.strip_suffix(']')?.rsplit_once(" [part ")?;
    Some((column, part.parse().ok()?))
}

/// Whether a spreadsheet would run it, or it looks like text that was guarded against that.
fn needs_guard(text: &str) -> bool {
    let bare = text.trim_start_matches(['\'', ' ', '\n']);
    bare.starts_with(['=', '+', '-', '@', '\t', '\r', '＝', '＋', '－', '＠'])
        && !(text.starts_with('-') && text.parse::<serde_json::Number>().is_ok())
}

/// Only CSV needs this, because a workbook's text is never taken for a formula.
pub fn guard(text: &mut String) {
    if needs_guard(text) {
        text.insert(0, '\'');
    }
}

pub fn unguard(text: &mut String) {
    if text.strip_prefix('\'').is_some_and(needs_guard) {
        text.remove(0);
    }
}
