//! Several writes as one statement, so that they take one round trip. Its text holds no values, so
//! the same kind of turn finds it planned already.

use sqlx::error::BoxDynError;
use sqlx::postgres::{PgArguments, PgRow};
use sqlx::{Arguments, AssertSqlSafe, Encode, PgConnection, Postgres, Type};

use crate::transaction::failed;

#[derive(Default)]
pub(super) struct Compound {
    arguments: PgArguments,
    /// The first value that could not be bound, which fails the statement.
    refusal: Option<BoxDynError>,
    parts: Vec<String>,
    /// Expressions that fail the whole statement if a part did not do what was expected.
    requirements: Vec<String>,
}

impl Compound {
    /// Returns the value's placeholder.
    pub fn bind<'a>(&mut self, value: impl Encode<'a, Postgres> + Type<Postgres>) -> String {
        self.refusal = self.refusal.take().or(self.arguments.add(value).err());
        format!("${}", self.arguments.len())
    }

    /// Returns the name by which later parts can read what this one returns.
    pub fn push(&mut self, part: String) -> String {
        let name = format!("part{}", self.parts.len());
        self.parts.push(format!("{name} AS ({part})"));
        name
    }

    pub fn require(&mut self, requirement: String) {
        self.requirements.push(requirement);
    }

    pub fn is_empty(&self) -> bool {
        self.parts.is_empty()
    }

    /// Runs every part. The one row that it returns begins with the value of `select`. Outside a transaction it returns only once committed.
    pub async fn run(
        self,
        db: &mut PgConnection,
        select: &str,
    ) -> muster_model::Result<Vec<PgRow>> {
        if let Some(refusal) = self.refusal {
            return Err(muster_model::Error::internal(refusal));
        }
        let selected = [&[select.to_owned()], &self.requirements[..]].concat().join(", ");
        let text = AssertSqlSafe(format!("WITH {} SELECT {selected}", self.parts.join(", ")));
        let query = sqlx::query_with(text, self.arguments);
        Ok(query.fetch_all(db).await.map_err(failed)?)
    }
}
