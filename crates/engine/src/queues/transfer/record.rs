//! From named values to an item: five names set its fields, and the others become its data.

use std::borrow::Cow;

use muster_model::Json;
use muster_model::items::NewItem;
use muster_model::transfer::RowProblem;
use serde::{Serialize, Serializer};

use super::read::ReadRow;
use super::times::Clock;

#[derive(Clone, Serialize)]
#[serde(untagged)]
pub(super) enum Value {
    Text(String),
    Json(Json),
    /// A spreadsheet's error, such as #DIV/0!.
    Broken(String),
}

impl Value {
    /// As a person would read it: a JSON string without its quotes, and null as nothing.
    pub fn text(&self) -> Cow<'_, str> {
        match self {
            Self::Text(text) | Self::Broken(text) => text.into(),
            Self::Json(json) if json.is_null() => "".into(),
            Self::Json(json) => serde_json::from_str::<String>(json.as_str())
                .map_or(json.as_str().into(), Cow::from),
        }
    }

    pub fn is_blank(&self) -> bool {
        self.text().trim().is_empty()
    }
}

#[derive(
    Clone, Copy, PartialEq, Eq, Hash, strum::EnumString, strum::Display, strum::VariantArray,
)]
#[strum(ascii_case_insensitive)]
pub(super) enum Field {
    Reference,
    Priority,
    Deadline,
    #[strum(to_string = "Postpone", serialize = "not_before")]
    Postpone,
    Tags,
}

impl Field {
    pub fn named(name: &str) -> Option<Self> {
        name.trim().parse().ok()
    }

    fn set(self, item: &mut NewItem, value: &Value, clock: Clock) -> Result<(), String> {
        let text = value.text();
        let text = text.trim();
        match self {
            _ if text.is_empty() => {}
            Self::Reference => item.reference = Some(text.to_owned()),
            Self::Priority => item.priority = Some(priority(text)?),
            Self::Deadline => item.deadline = Some(clock.read(text)?),
            Self::Postpone => item.not_before = Some(clock.read(text)?),
            Self::Tags => {
                item.tags = serde_json::from_str(text)
                    .unwrap_or_else(|_| text.split([',', ';']).map(str::to_owned).collect());
            }
        }
        Ok(())
    }
}

fn priority(text: &str) -> Result<i32, String> {
    let named =
        ["low", "normal", "high"].iter().zip(1..).find(|(name, _)| name.eq_ignore_ascii_case(text));
    // A column that had an empty cell often comes back with its whole numbers written as 2.0.
    let whole = text.strip_suffix(".0").unwrap_or(text);
    (named.map(|(_, priority)| priority).or(whole.parse().ok())).ok_or_else(|| {
        format!("“{text}” is not a priority. Write low, normal, high or a whole number.")
    })
}

/// `data` is given when the row names it as a whole.
pub(super) fn item<'a>(
    row: u64,
    values: impl Iterator<Item = (&'a str, Value)>,
    data: Option<Json>,
    clock: Clock,
) -> ReadRow {
    let problem = |column: &str, cause| RowProblem { row, column: Some(column.to_owned()), cause };
    let (mut item, mut rest) = (NewItem::default(), Vec::new());
    for (name, value) in values {
        match (Field::named(name), &value) {
            (_, Value::Broken(error)) => {
                return Err(problem(name, format!("The cell holds {error}.")));
            }
            (Some(field), _) => {
                field.set(&mut item, &value, clock).map_err(|cause| problem(name, cause))?
            }
            (None, _) => rest.push((name, value)),
        }
    }
    item.data =
        data.unwrap_or_else(|| Json::from_value(&Object(rest)).expect("names and values are JSON"));
    item.checked().map(|item| (row, item)).map_err(|error| RowProblem {
        row,
        column: error.field.as_deref().and_then(Field::named).map(|field| field.to_string()),
        cause: error.detail,
    })
}

/// Keeps the order of the columns, which a map would not.
struct Object<'a>(Vec<(&'a str, Value)>);

impl Serialize for Object<'_> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.collect_map(self.0.iter().map(|(name, value)| (name, value)))
    }
}
