//! Rows as the values of a statement, in whichever of two forms Postgres reads them quicker.
//!
//! A few go as one array of records, which costs little to set up. Many go as an array for each
//! column, and a column that is the same in all of them as one value.

use sqlx::encode::IsNull;
use sqlx::error::BoxDynError;
use sqlx::postgres::{PgArgumentBuffer, PgHasArrayType, PgTypeInfo};
use sqlx::{Encode, Postgres, Type};

use super::compound::Compound;

pub(super) const MANY: usize = 200;

/// A row of a table.
pub(super) trait Stored {
    const TABLE: &str;
    /// All of them, in the table's order, since a few rows are sent as records of the table's type.
    const COLUMNS: &str;

    /// Adds the value of each of [`Self::COLUMNS`].
    fn columns<'r>(to: &mut impl Columns<'r, Self>)
    where
        Self: 'r;
}

pub(super) trait Field<'r>: Encode<'r, Postgres> + Type<Postgres> + PgHasArrayType {}

impl<'r, V: Encode<'r, Postgres> + Type<Postgres> + PgHasArrayType> Field<'r> for V {}

pub(super) trait Columns<'r, T: ?Sized + 'r> {
    /// A column whose values are expected to differ.
    fn each<V: Field<'r>>(&mut self, value: impl Fn(&'r T) -> V) -> &mut Self;

    fn add<V: Field<'r> + PartialEq>(&mut self, value: impl Fn(&'r T) -> V) -> &mut Self {
        self.each(value)
    }

    /// An array of texts, or null for none.
    fn list(&mut self, texts: impl Fn(&'r T) -> &'r [String]) -> &mut Self;
}

/// Binds the rows, and returns a SELECT of them to which a WHERE can be added.
pub(super) fn select<T: Stored>(compound: &mut Compound, rows: &[T]) -> String {
    if rows.len() < MANY {
        return format!("SELECT * FROM unnest({})", compound.bind(Records(rows)));
    }
    let mut arrays = Arrays { compound, rows, selected: Vec::new() };
    T::columns(&mut arrays);
    format!("SELECT {}", arrays.selected.join(", "))
}

struct Arrays<'a, 'r, T> {
    compound: &'a mut Compound,
    rows: &'r [T],
    selected: Vec<String>,
}

impl<'r, T> Columns<'r, T> for Arrays<'_, 'r, T> {
    fn each<V: Field<'r>>(&mut self, value: impl Fn(&'r T) -> V) -> &mut Self {
        let array = self.compound.bind(Vec::from_iter(self.rows.iter().map(value)));
        self.selected.push(format!("unnest({array})"));
        self
    }

    fn add<V: Field<'r> + PartialEq>(&mut self, value: impl Fn(&'r T) -> V) -> &mut Self {
        let first = value(&self.rows[0]);
        if self.rows.iter().any(|row| value(row) != first) {
            return self.each(value);
        }
        self.selected.push(self.compound.bind(first));
        self
    }

    // Postgres has no arrays of arrays that differ in length, so each goes as its literal.
    fn list(&mut self, texts: impl Fn(&'r T) -> &'r [String]) -> &mut Self {
        self.add(|row| Some(texts(row)).filter(|texts| !texts.is_empty()).map(array_literal));
        self.selected.last_mut().into_iter().for_each(|literal| literal.push_str("::text[]"));
        self
    }
}

/// As in "Array Input and Output Syntax", in Postgres's manual.
fn array_literal(texts: &[String]) -> String {
    let quoted = |text: &String| format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""));
    format!("{{{}}}", Vec::from_iter(texts.iter().map(quoted)).join(","))
}

struct Records<'r, T>(&'r [T]);

struct Record<'r, T>(&'r T);

/// Writes a record as Postgres's `record_recv` reads it: the number of its fields, and for each
/// its type, its length or -1 for null, and its value.
struct Fields<'a, 'r, T> {
    row: &'r T,
    buffer: &'a mut PgArgumentBuffer,
    count: u32,
    refusal: Option<BoxDynError>,
}

impl<'r, T> Fields<'_, 'r, T> {
    fn encode<V: Encode<'r, Postgres> + Type<Postgres>>(&mut self, value: V) -> &mut Self {
        let oid = V::type_info().oid().expect("every column has a built-in type");
        self.buffer.extend(oid.0.to_be_bytes());
        let length_at = self.buffer.len();
        self.buffer.extend((-1_i32).to_be_bytes());
        match value.encode(self.buffer) {
            Ok(IsNull::No) => {
                let length = (self.buffer.len() - length_at - 4) as u32;
                self.buffer[length_at..][..4].copy_from_slice(&length.to_be_bytes());
            }
            Ok(IsNull::Yes) => {}
            Err(refusal) => self.refusal = Some(refusal),
        }
        self.count += 1;
        self
    }
}

impl<'r, T> Columns<'r, T> for Fields<'_, 'r, T> {
    fn each<V: Field<'r>>(&mut self, value: impl Fn(&'r T) -> V) -> &mut Self {
        self.encode(value(self.row))
    }

    fn list(&mut self, texts: impl Fn(&'r T) -> &'r [String]) -> &mut Self {
        self.encode(Some(texts(self.row)).filter(|texts| !texts.is_empty()))
    }
}

impl<T: Stored> Type<Postgres> for Records<'_, T> {
    fn type_info() -> PgTypeInfo {
        PgTypeInfo::array_of(T::TABLE)
    }
}

impl<T: Stored> Type<Postgres> for Record<'_, T> {
    fn type_info() -> PgTypeInfo {
        PgTypeInfo::with_name(T::TABLE)
    }
}

impl<T: Stored> Encode<'_, Postgres> for Records<'_, T> {
    fn encode_by_ref(&self, buffer: &mut PgArgumentBuffer) -> Result<IsNull, BoxDynError> {
        Vec::from_iter(self.0.iter().map(Record)).encode_by_ref(buffer)
    }
}

impl<T: Stored> Encode<'_, Postgres> for Record<'_, T> {
    fn encode_by_ref(&self, buffer: &mut PgArgumentBuffer) -> Result<IsNull, BoxDynError> {
        let count_at = buffer.len();
        buffer.extend(0_u32.to_be_bytes());
        let mut fields = Fields { row: self.0, buffer, count: 0, refusal: None };
        T::columns(&mut fields);
        fields.buffer[count_at..][..4].copy_from_slice(&fields.count.to_be_bytes());
        fields.refusal.map_or(Ok(IsNull::No), Err)
    }
}
