//! Several writes as one statement, whose text does not depend on the number of rows, so that it
//! takes one round trip and is planned once.

use sqlx::encode::IsNull;
use sqlx::error::BoxDynError;
use sqlx::postgres::types::PgRecordEncoder;
use sqlx::postgres::{PgArgumentBuffer, PgArguments, PgRow, PgTypeInfo};
use sqlx::{Arguments, AssertSqlSafe, Encode, PgConnection, Postgres, Type};

use crate::transaction::failed;

/// What the encoder of a row's fields returns.
pub(super) type Encoded = Result<(), BoxDynError>;

#[derive(Default)]
pub(super) struct Compound {
    arguments: PgArguments,
    /// The first value that could not be bound, which fails the statement.
    refusal: Option<BoxDynError>,
    parts: Vec<String>,
}

impl Compound {
    /// Returns the value's placeholder.
    pub fn bind<'a>(&mut self, value: impl Encode<'a, Postgres> + Type<Postgres>) -> String {
        self.refusal = self.refusal.take().or(self.arguments.add(value).err());
        format!("${}", self.arguments.len())
    }

    /// Binds rows of `table` as one array. `fields` encodes each column, in the table's order.
    pub fn bind_rows<T>(
        &mut self,
        table: &'static str,
        rows: impl IntoIterator<Item = T>,
        fields: impl Fn(&T, &mut PgRecordEncoder) -> Encoded,
    ) -> String {
        let records = rows.into_iter().map(|row| Record { table, row, fields: &fields });
        self.bind(Records(table, records.collect()))
    }

    /// Returns the name by which later parts can read what this one returns.
    pub fn push(&mut self, part: String) -> String {
        let name = format!("part{}", self.parts.len());
        self.parts.push(format!("{name} AS ({part})"));
        name
    }

    pub fn is_empty(&self) -> bool {
        self.parts.is_empty()
    }

    /// Runs every part, and then `select`. Outside a transaction it returns only once committed.
    pub async fn run(self, db: &mut PgConnection, select: &str) -> muster_model::Result<Vec<PgRow>> {
        if let Some(refusal) = self.refusal {
            return Err(muster_model::Error::internal(refusal));
        }
        let text = AssertSqlSafe(format!("WITH {} {select}", self.parts.join(", ")));
        let query = sqlx::query_with(text, self.arguments);
        Ok(query.fetch_all(db).await.map_err(failed)?)
    }
}

struct Records<R>(&'static str, Vec<R>);

struct Record<'a, T, F> {
    table: &'static str,
    row: T,
    fields: &'a F,
}

// Each value names its own type, in `produces`, so these two names are never used.
impl<R> Type<Postgres> for Records<R> {
    fn type_info() -> PgTypeInfo {
        PgTypeInfo::array_of("record")
    }
}

impl<T, F> Type<Postgres> for Record<'_, T, F> {
    fn type_info() -> PgTypeInfo {
        PgTypeInfo::with_name("record")
    }
}

impl<'q, R: Encode<'q, Postgres> + Type<Postgres>> Encode<'q, Postgres> for Records<R> {
    fn encode_by_ref(&self, buffer: &mut PgArgumentBuffer) -> Result<IsNull, BoxDynError> {
        self.1.encode_by_ref(buffer)
    }

    fn produces(&self) -> Option<PgTypeInfo> {
        Some(PgTypeInfo::array_of(self.0))
    }
}

impl<T, F: Fn(&T, &mut PgRecordEncoder) -> Encoded> Encode<'_, Postgres> for Record<'_, T, F> {
    fn encode_by_ref(&self, buffer: &mut PgArgumentBuffer) -> Result<IsNull, BoxDynError> {
        let mut encoder = PgRecordEncoder::new(buffer);
        (self.fields)(&self.row, &mut encoder)?;
        encoder.finish();
        Ok(IsNull::No)
    }

    fn produces(&self) -> Option<PgTypeInfo> {
        Some(PgTypeInfo::with_name(self.table))
    }
}
