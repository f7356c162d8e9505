//! Listing items. A list takes no lock and changes nothing.

use muster_model::access::Action;
use muster_model::items::{Item, Status};
use muster_model::search::{ItemQuery, Sort};
use muster_model::{Json, Page, Paging, Result, check, limits};
use sea_orm::ConnectionTrait;
use serde_json::Value;

use super::directory::named_queue;
use super::store::{Hidden, Position, Row, Search, Shelf, fill_content};
use super::view;
use crate::tables::queues;
use crate::vault::Keyring;
use crate::{Caller, Engine, paging};

/// How many items one search inside data looks at.
const SEARCHED_ITEMS: usize = 5_000;

/// Which items a list, an export or a bulk action is about.
pub(super) struct Selection {
    pub queue: queues::Model,
    pub search: Search,
    /// In lower case.
    text: Option<String>,
}

pub(super) struct Batch {
    pub rows: Vec<Row>,
    /// The keys among theirs that the caller was granted.
    pub keyring: Keyring,
    /// Where to go on from, unless these were the last.
    pub next: Option<Position>,
}

impl Batch {
    pub async fn items(&self, queue: &str) -> Result<Vec<Item>> {
        let contents = view::open_all(&self.rows, &self.keyring).await?;
        Ok(self
            .rows
            .iter()
            .zip(contents)
            .map(|(row, content)| view::with_content(row, queue, content))
            .collect())
    }
}

impl Selection {
    pub fn new(queue: queues::Model, caller: &Caller, query: &ItemQuery) -> Result<Self> {
        queue.admit(caller)?;
        let text = check::optional("search", query.search.clone(), limits::NOTE_CHARS)?;
        if text.is_some() {
            view::require_key(caller, queue.key_id)?;
        }
        let shelves = Shelf::matching(|status| match query.status[..] {
            [] => status != Status::Processed || caller.run().is_none(),
            _ => query.status.contains(&status),
        });
        let hidden = caller.run().map_or(Hidden::Nothing, Hidden::ReadLockedAgainst);
        let search = Search { shelves, filters: query.filters().checked()?, hidden };
        Ok(Self { queue, search, text: text.map(|text| text.to_lowercase()) })
    }

    pub async fn count(&self, engine: &Engine, caller: &Caller) -> Result<u64> {
        if self.text.is_none() {
            return self.search.count(&engine.db, self.queue.id).await;
        }
        let (mut count, mut walk) = (0, self.walk());
        while let Some(batch) = walk.next(engine, &engine.db, caller).await? {
            count += batch.rows.len() as u64;
        }
        Ok(count)
    }

    pub fn walk(&self) -> Walk<'_> {
        Walk { selection: self, after: Some(None) }
    }

    /// Up to `size` matches after a position. Fewer, even none, do not mean that the list has ended.
    async fn batch(
        &self,
        engine: &Engine,
        db: &impl ConnectionTrait,
        caller: &Caller,
        after: Option<Position>,
        size: usize,
    ) -> Result<Batch> {
        let looked_at = if self.text.is_some() { SEARCHED_ITEMS } else { size };
        let mut rows = self.search.rows(db, self.queue.id, after, looked_at + 1).await?;
        let found = rows.len();
        rows.truncate(view::fitting(&rows).min(looked_at));
        fill_content(db, self.queue.id, &mut rows).await?;
        let mut keyring = Keyring::default();
        let keys =
            rows.iter().filter_map(|row| row.key).filter(|&key| caller.was_granted_entry(key));
        keyring.load(engine, db, keys.collect()).await?;
        let position = |row| Position::of(row, self.search.filters.sort);
        let mut next = rows.last().filter(|_| rows.len() < found).map(position);
        if let Some(text) = &self.text {
            let contents = view::open_all(&rows, &keyring).await?;
            let has_text =
                |content: view::Content| content.is_some_and(|(data, _)| contains(&data, text));
            let matches = rows
                .into_iter()
                .zip(contents)
                .filter_map(|(row, content)| has_text(content).then_some(row));
            rows = matches.take(size + 1).collect();
            if rows.len() > size {
                rows.truncate(size);
                next = rows.last().map(|row| Position::of(row, self.search.filters.sort));
            }
        }
        Ok(Batch { rows, keyring, next })
    }
}

/// Goes through every match, a batch at a time.
pub(super) struct Walk<'a> {
    selection: &'a Selection,
    /// None once the last batch is out.
    after: Option<Option<Position>>,
}

impl Walk<'_> {
    pub async fn next(
        &mut self,
        engine: &Engine,
        db: &impl ConnectionTrait,
        caller: &Caller,
    ) -> Result<Option<Batch>> {
        let Some(after) = self.after else { return Ok(None) };
        let batch = self.selection.batch(engine, db, caller, after, SEARCHED_ITEMS).await?;
        self.after = batch.next.map(Some);
        Ok(Some(batch))
    }
}

fn contains(data: &Json, text: &str) -> bool {
    // Written again, JSON loses the escapes that many clients put in place of letters such as é.
    let escaped = data.as_str().contains('\\');
    data.as_str().to_lowercase().contains(text)
        || (escaped && serde_json::from_str(data.as_str()).is_ok_and(|value| holds(&value, text)))
}

fn holds(value: &Value, text: &str) -> bool {
    match value {
        Value::String(string) => string.to_lowercase().contains(text),
        Value::Array(values) => values.iter().any(|value| holds(value, text)),
        Value::Object(fields) => fields
            .iter()
            .any(|(name, value)| name.to_lowercase().contains(text) || holds(value, text)),
        _ => false,
    }
}

impl Engine {
    pub async fn items(
        &self,
        caller: &Caller,
        queue: &str,
        query: ItemQuery,
    ) -> Result<Page<Item>> {
        caller.require(Action::ViewQueues)?;
        let size = Paging { limit: query.limit, cursor: None }.size()?;
        let after = match paging::decode::<(Sort, Position)>(query.cursor.as_deref())? {
            Some((sort, _)) if sort != query.sort => return Err(paging::foreign_cursor()),
            cursor => cursor.map(|(_, position)| position),
        };
        let selection =
            Selection::new(named_queue(&self.db, caller, queue).await?, caller, &query)?;
        self.catch_up(caller.workspace(), &[selection.queue.id]).await?;
        let batch = selection.batch(self, &self.db, caller, after, size).await?;
        Ok(Page {
            items: batch.items(&selection.queue.name).await?,
            next: batch.next.map(|position| paging::encode(&(query.sort, position))).transpose()?,
        })
    }
}
