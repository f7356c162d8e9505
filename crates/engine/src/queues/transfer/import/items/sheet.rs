//! The items of a table. Some columns set fields, and the others are the keys of the data.

use std::collections::HashMap;

use muster_model::Result;
use muster_model::items::NewItem;
use muster_model::transfer::{Column, ItemField, RowProblem};

use super::exported::Export;
use super::fields::{self, problem};
use super::notation::Notation;
use super::schema::Wanted;
use super::values::{Converter, Object};
use super::{Context, Finding};
use crate::queues::transfer::cell::{Cell, Kind};
use crate::queues::transfer::import::table::{Line, Table};
use crate::queues::transfer::layout;
use crate::queues::transfer::spool::Row;

pub fn read(
    table: &Table,
    context: &Context,
    found: &mut dyn FnMut(Finding) -> Result<()>,
) -> Result<()> {
    let export = Export::recognise(table);
    let names = export.as_ref().map_or(&table.names, |export| &export.names);
    let survey = |visit: &mut dyn FnMut(&str, &Cell)| {
        // A failure will be met again, and reported, by the pass that makes the items.
        let _ = table.each(|_, line| {
            if let Line::Data(row) = line {
                names.iter().zip(&row.cells).for_each(|(name, cell)| visit(name, cell));
            }
            Ok(())
        });
    };
    let converter =
        Converter { notation: Notation::new(&context.options, &survey), zone: &context.zone };
    let sheet = Sheet::new(table.header_row, names, export.as_ref(), context, converter)?;
    found(Finding::Columns(sheet.columns()))?;
    table.each(|row, line| {
        found(match line {
            Line::Data(cells) => Finding::of(row, sheet.item(cells)),
            Line::PassedOver(cause) => Finding::PassedOver(row, cause),
            Line::Refused(cause) => Finding::Invalid(RowProblem { row, column: None, cause }),
        })
    })?;
    if export.as_ref().is_some_and(|export| export.has_retyped_cell.get()) {
        let remark = "Some edited cells no longer hold the number, truth value or JSON that they had, so they are text. \
                      The preview's types show in which columns.";
        found(Finding::Remark(remark))?;
    }
    Ok(())
}

struct Sheet<'a> {
    header_row: u64,
    names: &'a [String],
    export: Option<&'a Export<'a>>,
    /// Each with the place of its column.
    fields: Vec<(ItemField, usize)>,
    /// The place, the key and the wanted types of each column of the data.
    data: Vec<(usize, String, Wanted)>,
    converter: Converter<'a>,
}

impl<'a> Sheet<'a> {
    fn new(
        header_row: u64,
        names: &'a [String],
        export: Option<&'a Export<'a>>,
        context: &Context,
        converter: Converter<'a>,
    ) -> Result<Self> {
        let mapping = context.options.mapping();
        let mut fields =
            fields::mapped(&Vec::from_iter(names.iter().map(String::as_str)), &mapping)?;
        let mut data = Vec::<(usize, String, Wanted)>::new();
        for (place, name) in names.iter().enumerate().filter(|(_, name)| !name.is_empty()) {
            let is_attempts = export.is_some() && name == layout::MAX_ATTEMPTS;
            match fields::by_name(name, &mapping).or(is_attempts.then_some(ItemField::MaxAttempts))
            {
                Some(field) if mapping.contains_key(&field) => {}
                Some(field) => fields.push((field, place)),
                None if export.is_some_and(|export| export.uses(place)) => {}
                None => {
                    let is_free = |key: &&str| {
                        names.iter().all(|other| other != key)
                            && data.iter().all(|(_, other, _)| other != key)
                    };
                    let key = match export {
                        Some(_) => layout::key_of(name),
                        None => context
                            .schema
                            .spelling_of(name)
                            .filter(is_free)
                            .unwrap_or(name)
                            .to_owned(),
                    };
                    data.push((place, key.clone(), context.schema.wanted(&key)));
                }
            }
        }
        Ok(Self { header_row, names, export, fields, data, converter })
    }

    fn columns(&self) -> Vec<(Column, Option<String>)> {
        let mut keys = HashMap::<_, _>::from_iter(
            self.data.iter().map(|(place, key, _)| (*place, key.clone())),
        );
        let column = |(place, name): (usize, &String)| {
            let fields = self.fields.iter().filter(|own| own.1 == place).map(|own| own.0);
            (
                Column { name: name.clone(), fields: fields.collect(), types: Vec::new() },
                keys.remove(&place),
            )
        };
        let columns = self.names.iter().enumerate().map(column);
        columns.filter(|(column, key)| key.is_some() || !column.fields.is_empty()).collect()
    }

    fn item(&self, mut row: Row) -> Result<NewItem, RowProblem> {
        let number = row.number;
        self.check_cells(&row)?;
        row.cells.resize(self.names.len(), Cell::default());
        self.export.into_iter().for_each(|export| export.restore(&mut row));
        let mut item = NewItem::default();
        for &(field, place) in &self.fields {
            let (name, text) = (self.names[place].as_str(), row.cells[place].text.trim());
            if !self.export.is_some_and(|export| export.set(&mut item, field, &row, place))
                && !text.is_empty()
            {
                fields::set(&mut item, field, (name, text), &self.converter)
                    .map_err(|cause| problem(number, name, cause))?;
            }
        }
        item.data = match self.export.filter(|export| export.has_types()) {
            Some(export) => export.data(&row, &self.data, &self.converter)?,
            None => {
                let mut object = Object::default();
                for (place, key, wanted) in &self.data {
                    let name = &self.names[*place];
                    let value = self.converter.convert(name, &row.cells[*place], wanted).flatten();
                    object.insert(key, &value.map_err(|cause| problem(number, name, cause))?);
                }
                object.finish()
            }
        };
        let column_of = |field| {
            self.fields.iter().find(|own| own.0 == field).map(|own| self.names[own.1].as_str())
        };
        fields::checked(number, item, column_of)
    }

    fn check_cells(&self, row: &Row) -> Result<(), RowProblem> {
        for (place, cell) in row.filled() {
            match self.names.get(place).filter(|name| !name.is_empty()) {
                Some(name) if cell.kind == Kind::Broken => {
                    return Err(problem(row.number, name, cell.text.clone()));
                }
                Some(_) => {}
                None => {
                    let cause = format!(
                        "It has a value, but no name in the header, which is taken to be row {}. Name the \
                         column, quote a value that holds the separator, or set `header_row` or `separator`.",
                        self.header_row
                    );
                    return Err(problem(row.number, &(place + 1).to_string(), cause));
                }
            }
        }
        Ok(())
    }
}
