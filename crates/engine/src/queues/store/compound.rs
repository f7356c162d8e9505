//! Several writes as one statement, whose text does not depend on the number of rows, so that it
//! takes one round trip and is planned once.

use sea_orm::sea_query::ValueType;
use sea_orm::sea_query::postgres_array::NotU8;
use sea_orm::{Statement, Value};

use crate::database::Bindings;

#[derive(Default)]
pub(super) struct Compound {
    pub bindings: Bindings,
    /// Each can name the nth as `part{n}`.
    pub parts: Vec<String>,
}

/// Rows to insert, bound as one array for each column.
pub(super) struct Insert<'a, T> {
    compound: &'a mut Compound,
    rows: &'a [T],
    names: Vec<&'static str>,
    values: Vec<String>,
    arrays: Vec<String>,
}

impl Compound {
    pub fn statement(self) -> Option<Statement> {
        let parts: Vec<_> =
            self.parts.iter().enumerate().map(|(n, part)| format!("part{n} AS ({part})")).collect();
        (!parts.is_empty())
            .then(|| self.bindings.statement(format!("WITH {} SELECT", parts.join(", "))))
    }

    pub fn insert<'a, T>(&'a mut self, rows: &'a [T]) -> Insert<'a, T> {
        Insert { compound: self, rows, names: Vec::new(), values: Vec::new(), arrays: Vec::new() }
    }
}

impl<T> Insert<'_, T> {
    pub fn constant(mut self, name: &'static str, value: impl Into<Value>) -> Self {
        self.names.push(name);
        self.values.push(self.compound.bindings.bind(value));
        self
    }

    pub fn column<V: Into<Value> + ValueType + NotU8>(
        self,
        name: &'static str,
        read: impl Fn(&T) -> V,
    ) -> Self {
        let values = self.rows.iter().map(read).collect();
        self.array(name, name.to_owned(), values)
    }

    /// Arrays cannot be bound with nulls in them, so `none` stands in. If no row has a value the
    /// array is empty, which costs nothing and which `unnest` pads with nulls. In `stored`, `?`
    /// is the value.
    pub fn optional<V>(
        self,
        name: &'static str,
        stored: &str,
        none: V,
        read: impl Fn(&T) -> Option<V>,
    ) -> Self
    where
        V: Into<Value> + ValueType + NotU8 + Clone,
    {
        let mut values = Vec::new();
        for (index, value) in
            self.rows.iter().enumerate().filter_map(|(index, row)| Some((index, read(row)?)))
        {
            values.resize(index, none.clone());
            values.push(value);
        }
        let value = format!("nullif({name}, {})", self.compound.bindings.bind(none));
        self.array(name, stored.replace('?', &value), values)
    }

    fn array<V: Into<Value> + ValueType + NotU8>(
        mut self,
        name: &'static str,
        value: String,
        values: Vec<V>,
    ) -> Self {
        self.names.push(name);
        self.values.push(value);
        self.arrays.push(format!("unnest({}) AS {name}", self.compound.bindings.bind(values)));
        self
    }

    pub fn into_table(self, table: &str, condition: &str) {
        let (names, values, arrays) =
            (self.names.join(", "), self.values.join(", "), self.arrays.join(", "));
        self.compound.parts.push(format!(
            "INSERT INTO {table} ({names}) SELECT {values} FROM (SELECT {arrays}) new {condition}"
        ));
    }
}
