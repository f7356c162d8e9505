//! The items of JSON and JSON Lines. An object's keys are read as a table's columns are, but its
//! values have their types already.

use indexmap::{IndexMap, IndexSet};
use muster_model::items::NewItem;
use muster_model::transfer::{Column, ImportFormat, ItemField, Mapping, RowProblem};
use muster_model::{Json, Result};

use super::fields::{self, problem};
use super::notation::Notation;
use super::values::Converter;
use super::{Context, Finding};
use crate::queues::transfer::cell::{Cell, entries};
use crate::queues::transfer::import::rows::Rows;
use crate::queues::transfer::spool::Row;

/// The columns are the keys of so many of the first elements.
const LEADING_ROWS: usize = 1_000;
const LISTED_KEYS: usize = 1_000;
const MAX_ATTEMPTS: &str = "max_attempts";

type Entries = IndexMap<String, Json>;

pub fn read(
    rows: &Rows,
    context: &Context,
    found: &mut dyn FnMut(Finding) -> Result<()>,
) -> Result<()> {
    let mapping = context.options.mapping();
    let element = |row: Row| Element::read(row, rows.format, &mapping);
    let elements = || rows.spool.rows().map_while(Result::ok).filter_map(|row| element(row).ok());
    let survey = |visit: &mut dyn FnMut(&str, &Cell)| {
        for (name, value) in elements().flat_map(Element::into_named_values) {
            visit(&name, &Cell::of_json(&value));
        }
    };
    let converter =
        Converter { notation: Notation::new(&context.options, &survey), zone: &context.zone };
    let names =
        elements().take(LEADING_ROWS).flat_map(Element::into_named_values).map(|(name, _)| name);
    let names = IndexSet::<String>::from_iter(names);
    let names = Vec::from_iter(names.iter().map(String::as_str).take(LISTED_KEYS));
    let mapped = if names.is_empty() { Vec::new() } else { fields::mapped(&names, &mapping)? };
    let mapped = Vec::from_iter(mapped.into_iter().map(|(field, place)| (field, names[place])));
    let column = |&name: &&str| {
        let named = fields::by_name(name, &mapping).filter(|field| !mapping.contains_key(field));
        let fields = mapped.iter().filter(|own| own.1 == name).map(|own| own.0).chain(named);
        (
            Column { name: name.to_owned(), fields: fields.collect(), types: Vec::new() },
            Some(name.to_owned()),
        )
    };
    found(Finding::Columns(names.iter().map(column).collect()))?;
    for row in rows.spool.rows() {
        let row = row?;
        let (number, element) = (row.number, element(row));
        if element.as_ref().is_ok_and(|element| element.has_files) {
            found(Finding::Remark(
                "The work items name files, which are not in this one. Attach them to the items.",
            ))?;
        }
        found(Finding::of(
            number,
            element.and_then(|element| element.item(number, &mapped, &converter)),
        ))?;
    }
    Ok(())
}

#[derive(Default)]
struct Element {
    /// The entries that set fields by their names.
    fields: Vec<(ItemField, String, Json)>,
    data: Json,
    /// An export wrote it, so its reference is exact.
    is_exported: bool,
    has_files: bool,
}

impl Element {
    fn read(mut row: Row, format: ImportFormat, mapping: &Mapping) -> Result<Self, RowProblem> {
        let value = Json::parse(row.cells.swap_remove(0).text).map_err(|cause| RowProblem {
            row: row.number,
            column: None,
            cause: format!("It is not valid JSON, from character {} on.", cause.column()),
        })?;
        let Some(mut entries) = entries(&value) else {
            return Ok(Self { data: value, ..Self::default() });
        };
        if format == ImportFormat::Json
            && let Some(work_item) = Self::of_robocorp(&entries)
        {
            return Ok(work_item);
        }
        let has = |key: &str| entries.contains_key(key);
        // Only a whole export may have keys that are dropped, or a user's own `status` would be lost.
        let is_exported = has("data") && has("attempts_used") && has("write_lock");
        let is_of_api = |name: &String| {
            name == "data"
                || name == MAX_ATTEMPTS
                || fields::by_name(name, &Mapping::new()).is_some()
        };
        let is_item = is_exported || has("data") && entries.keys().all(is_of_api);
        let mut fields = Vec::new();
        entries.retain(|name, value| {
            let is_attempts =
                is_item && name == MAX_ATTEMPTS && !mapping.contains_key(&ItemField::MaxAttempts);
            let field =
                fields::by_name(name, mapping).or(is_attempts.then_some(ItemField::MaxAttempts));
            fields.extend(field.map(|field| (field, name.clone(), value.clone())));
            field.is_none()
        });
        let data = match entries.get("data").filter(|_| is_item) {
            Some(data) => data.clone(),
            None => Json::from_value(&entries).expect("names and values are JSON"),
        };
        Ok(Self { fields, data, is_exported, has_files: false })
    }

    /// An element of Robocorp's `work-items.json`.
    fn of_robocorp(entries: &Entries) -> Option<Self> {
        let is_own = |name: &String| name == "payload" || name == "files";
        let data = entries.get("payload").filter(|_| entries.keys().all(is_own))?.clone();
        let files = match entries.get("files") {
            Some(files) => self::entries(files)?.len(),
            None => data.as_str().starts_with('{').then_some(0)?,
        };
        Some(Self { data, has_files: files > 0, ..Self::default() })
    }

    fn into_named_values(self) -> impl Iterator<Item = (String, Json)> {
        let fields = self.fields.into_iter().map(|(_, name, value)| (name, value));
        fields.chain(entries(&self.data).into_iter().flatten())
    }

    fn item(
        self,
        row: u64,
        mapped: &[(ItemField, &str)],
        converter: &Converter,
    ) -> Result<NewItem, RowProblem> {
        let in_data = if mapped.is_empty() { None } else { entries(&self.data) };
        let chosen = mapped
            .iter()
            .filter_map(|&(field, name)| Some((field, name, in_data.as_ref()?.get(name)?)));
        let named = self.fields.iter().map(|(field, name, value)| (*field, name.as_str(), value));
        let (mut item, sources) = (NewItem::default(), Vec::from_iter(named.chain(chosen)));
        for &(field, name, value) in &sources {
            let text = Cell::of_json(value).text;
            if self.is_exported && field == ItemField::Reference {
                item.reference = Some(text);
            } else if !text.trim().is_empty() {
                fields::set(&mut item, field, (name, text.trim()), converter)
                    .map_err(|cause| problem(row, name, cause))?;
            }
        }
        item.data = self.data;
        fields::checked(row, item, |field| {
            sources.iter().find(|own| own.0 == field).map(|own| own.1)
        })
    }
}
