//! A sheet that Muster exported, and that a person may have edited since. See `layout` for its columns.
//! The cells are what counts. The notes beside them only say how to read a cell.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

use chrono::{FixedOffset, SubsecRound};
use muster_model::Json;
use muster_model::items::NewItem;
use muster_model::transfer::{ItemField, RowProblem, ValueType};

use super::fields::problem;
use super::schema::Wanted;
use super::times;
use super::values::{Converter, Object, Value, json_of};
use crate::queues::transfer::cell::{Cell, entries, iso_date, type_of};
use crate::queues::transfer::import::table::{Line, Table};
use crate::queues::transfer::layout;
use crate::queues::transfer::spool::Row;

/// The place, the key and the wanted types of a column of the data.
type DataColumn = (usize, String, Wanted);

pub struct Export<'a> {
    table: &'a Table<'a>,
    /// Without their guards.
    pub names: Vec<String>,
    types: Option<usize>,
    times: Option<usize>,
    /// The place of each column that continues another, and of that other, in the order of their parts.
    continuations: Vec<(usize, usize)>,
    /// The last row's types, as written and as read. The next row most often has the same.
    latest: RefCell<Option<(String, Rc<Types>)>>,
    /// For each key, its first type that is not null. It serves the cells that a person added.
    usual: OnceCell<HashMap<String, ValueType>>,
    /// Whether some edited cell no longer fits its type.
    pub has_retyped_cell: std::cell::Cell<bool>,
}

/// What [`layout::TYPES`] says of one row.
#[derive(Default)]
struct Types {
    is_whole: bool,
    /// Each with its column, as a place in the list of the data's columns.
    values: Vec<(usize, Noted)>,
}

#[derive(Clone)]
struct Noted {
    kind: ValueType,
    spelling: Option<Json>,
}

impl Noted {
    fn read(note: &Json) -> Option<Self> {
        match type_of(note) {
            ValueType::Number => {
                Some(Self { kind: ValueType::Number, spelling: Some(note.clone()) })
            }
            _ => Some(Self { kind: serde_json::from_str(note.as_str()).ok()?, spelling: None }),
        }
    }
}

/// Whether they are of the whole data, and the notes by their keys.
fn notes(text: &str) -> Option<(bool, Vec<(String, Noted)>)> {
    let json = Json::parse(text.to_owned()).ok()?;
    let Some(entries) = entries(&json) else {
        return Some((true, vec![(layout::WHOLE_DATA.to_owned(), Noted::read(&json)?)]));
    };
    let notes = entries.into_iter().map(|(key, note)| Some((key, Noted::read(&note)?)));
    Some((false, notes.collect::<Option<_>>()?))
}

impl<'a> Export<'a> {
    pub fn recognise(table: &'a Table<'a>) -> Option<Self> {
        let place = |wanted: &str| table.names.iter().position(|name| name == wanted);
        let (types, times) = (place(layout::TYPES), place(layout::TIMES));
        if types.is_none() && !layout::STATE.iter().all(|name| place(name).is_some()) {
            return None;
        }
        let mut names = table.names.clone();
        // Only a workbook has the column of times, and only CSV has guards.
        names.iter_mut().filter(|_| times.is_none()).for_each(layout::unguard);
        let mut continuations =
            Vec::from_iter(table.names.iter().enumerate().filter_map(|(own, name)| {
                let (column, part) = layout::continued(name)?;
                Some((part, own, place(column)?))
            }));
        continuations.sort_unstable();
        let continuations = continuations.into_iter().map(|(_, own, first)| (own, first)).collect();
        Some(Self {
            table,
            names,
            types,
            times,
            continuations,
            latest: RefCell::default(),
            usual: OnceCell::new(),
            has_retyped_cell: false.into(),
        })
    }

    /// Whether this column is the export's own, and so no part of the data.
    pub fn uses(&self, place: usize) -> bool {
        layout::is_own(&self.names[place])
            || self.continuations.iter().any(|&(own, _)| own == place)
    }

    pub fn has_types(&self) -> bool {
        self.types.is_some()
    }

    /// Undoes what was done to the texts so that a spreadsheet could hold them.
    pub fn restore(&self, row: &mut Row) {
        if self.times.is_none() {
            row.cells.iter_mut().for_each(|cell| layout::unguard(&mut cell.text));
        }
        for &(own, first) in &self.continuations {
            if let Some([rest, start]) = row.cells.get_disjoint_mut([own, first]).ok()
                && !rest.text.is_empty()
            {
                *start = Cell::text(std::mem::take(&mut start.text) + &rest.text);
            }
        }
    }

    /// Sets the field exactly as it was exported, if the usual reading of its cell could differ from that.
    pub fn set(&self, item: &mut NewItem, field: ItemField, row: &Row, place: usize) -> bool {
        let text = &row.cells[place].text;
        let exact_time = || {
            type Times = HashMap<ItemField, chrono::DateTime<FixedOffset>>;
            let exact =
                *serde_json::from_str::<Times>(&row.get(self.times?)?.text).ok()?.get(&field)?;
            let shown = times::Time::Local(exact.naive_local().trunc_subsecs(0));
            times::readings(text.trim()).contains(&Some(shown)).then(|| exact.to_utc())
        };
        match field {
            ItemField::Reference if self.types.and_then(|types| row.get(types)).is_some() => {
                item.reference = Some(text.clone());
                true
            }
            ItemField::Deadline => exact_time().map(|time| item.deadline = Some(time)).is_some(),
            ItemField::Postpone => exact_time().map(|time| item.not_before = Some(time)).is_some(),
            _ => false,
        }
    }

    pub fn data(
        &self,
        row: &Row,
        columns: &[DataColumn],
        converter: &Converter,
    ) -> Result<Json, RowProblem> {
        let types = self.types_of(row, columns).ok_or_else(|| {
            let cause = "This is not as the export wrote it. Export again, or empty the cell.";
            problem(row.number, layout::TYPES, cause.to_owned())
        })?;
        let value = |column: &DataColumn, noted: Option<&Noted>| {
            let name = &self.names[column.0];
            self.value(name, &row.cells[column.0], column, noted, converter)
                .map_err(|cause| problem(row.number, name, cause))
        };
        let (mut object, mut is_noted) = (Object::default(), vec![false; columns.len()]);
        let mut whole = None;
        for (index, noted) in &types.values {
            is_noted[*index] = true;
            match value(&columns[*index], Some(noted))? {
                value if types.is_whole => whole = Some(value),
                value => object.insert(&columns[*index].1, &value),
            }
        }
        let added = columns
            .iter()
            .zip(is_noted)
            .filter(|(column, is_noted)| !is_noted && row.get(column.0).is_some());
        for (column, _) in added {
            object.insert(&column.1, &value(column, None)?);
        }
        let Some(whole) = types.is_whole.then(|| whole.unwrap_or(Value::Absent)) else {
            return Ok(object.finish());
        };
        let mut written = Vec::new();
        whole.write(&mut written);
        match json_of(written) {
            whole if object.is_empty() => Ok(whole),
            whole if whole.is_null() => Ok(object.finish()),
            _ => {
                let cause = "This holds the item's whole data, so the other columns of the data must stay empty.";
                Err(problem(row.number, layout::WHOLE_DATA, cause.to_owned()))
            }
        }
    }

    /// None if the note cannot be read.
    fn types_of(&self, row: &Row, columns: &[DataColumn]) -> Option<Rc<Types>> {
        let Some(Cell { text, .. }) = row.get(self.types?) else { return Some(Rc::default()) };
        let mut latest = self.latest.borrow_mut();
        if latest.as_ref().is_none_or(|(written, _)| written != text) {
            let (is_whole, notes) = notes(text)?;
            let places = HashMap::<_, _>::from_iter(
                columns.iter().enumerate().map(|(index, column)| (&column.1, index)),
            );
            // A key whose column was deleted is left out.
            let values =
                notes.into_iter().filter_map(|(key, noted)| Some((*places.get(&key)?, noted)));
            *latest = Some((text.clone(), Rc::new(Types { is_whole, values: values.collect() })));
        }
        latest.as_ref().map(|(_, types)| types.clone())
    }

    fn value<'c>(
        &self,
        name: &str,
        cell: &'c Cell,
        (_, key, wanted): &DataColumn,
        noted: Option<&Noted>,
        converter: &Converter,
    ) -> Result<Value<'c>, String> {
        let text = cell.text.as_str();
        let kind = match noted.map(|noted| noted.kind) {
            Some(ValueType::Text) => Some(ValueType::Text),
            _ if cell.is_blank() => return Ok(Value::NULL),
            Some(ValueType::Null) | None => self.usual().get(key).copied(),
            kind => kind,
        };
        let spelling = noted.and_then(|noted| noted.spelling.as_ref()).map(Json::as_str);
        let same_number = |spelling: &&str| {
            [text, *spelling]
                .map(|it| it.parse().ok().map(Cell::number))
                .windows(2)
                .all(|it| it[0] == it[1])
        };
        let json = || Json::parse(text.to_owned()).ok();
        match kind {
            Some(ValueType::Text) if wanted.takes(ValueType::Text) => {
                return Ok(Value::shown(cell));
            }
            // A schema does not check the format of a date, so the item may have had any text there.
            Some(ValueType::Text) if wanted.takes(ValueType::Date) && noted.is_some() => {
                let is_stored_form = cell.is_blank() || iso_date(text).is_some();
                let date = converter
                    .convert(name, cell, wanted)
                    .flatten()
                    .ok()
                    .filter(|_| !is_stored_form);
                return Ok(date.unwrap_or_else(|| Value::shown(cell)));
            }
            Some(ValueType::Text) | None => return converter.convert(name, cell, wanted).flatten(),
            Some(ValueType::Number) if let Some(spelling) = spelling.filter(same_number) => {
                return Ok(Value::Json(spelling.to_owned().into()));
            }
            Some(kind)
                if let Some(json) =
                    json().filter(|json| kind == ValueType::Json || type_of(json) == kind) =>
            {
                return Ok(Value::Json(json.as_str().to_owned().into()));
            }
            Some(_) => {}
        }
        // The cell was edited, or saved again in the manner of another language.
        let edited = converter.convert(name, cell, &kind.map(Wanted::of).unwrap_or_default())?;
        self.has_retyped_cell.update(|earlier| earlier || edited.is_err());
        edited.or_else(|_| converter.convert(name, cell, wanted).flatten())
    }

    fn usual(&self) -> &HashMap<String, ValueType> {
        self.usual.get_or_init(|| {
            let (mut usual, mut latest) = (HashMap::new(), String::new());
            // A failure will be met again, and reported, by the pass that makes the items.
            let _ = self.table.each(|_, line| {
                if let Line::Data(row) = line
                    && let Some(cell) = self
                        .types
                        .and_then(|types| row.get(types))
                        .filter(|cell| cell.text != latest)
                {
                    latest.clone_from(&cell.text);
                    let notes = notes(&latest).into_iter().flat_map(|(_, notes)| notes);
                    for (key, noted) in notes.filter(|(_, noted)| noted.kind != ValueType::Null) {
                        usual.entry(key).or_insert(noted.kind);
                    }
                }
                Ok(())
            });
            usual
        })
    }
}
