//! Which items a list, an export or a bulk action is about, and reading them a batch at a time.

use std::slice::Chunks;

use muster_model::items::{Item, Status};
use muster_model::search::ItemQuery;
use muster_model::{Error, ItemId, Result, limits};
use sea_orm::ConnectionTrait;

use super::decrypting::open_all;
use super::rules::{Hidden, Row, Search, Shelf, view};
use super::store::{Position, fill_content};
use super::texts::Texts;
use crate::tables::queues;
use crate::vault::Keyring;
use crate::{Caller, Engine};

/// How many items one search for text looks at.
const SEARCHED_ITEMS: usize = 5_000;
/// How many items are loaded at once with their content, when nothing is known of their size.
pub(super) const LOADED_WHOLE: usize = 64;

pub(super) struct Selection {
    pub queue: queues::Model,
    pub search: Search,
    texts: Option<Texts>,
    with_content: bool,
}

pub(super) struct Batch {
    pub rows: Vec<Row>,
    /// The keys among theirs that the caller was granted.
    pub keyring: Keyring,
    pub looked: Looked,
    /// Where to go on from, unless these were the last.
    pub next: Option<Position>,
}

/// How many items were read to find a batch.
#[derive(Clone, Copy)]
pub struct Looked {
    pub at: u64,
    /// Those whose content should have been searched, but is under a key that the caller lacks.
    /// A queue keeps such items after its key is changed or removed.
    pub withheld: u64,
}

impl Looked {
    /// For an answer that cannot say that it may lack some matches.
    pub(super) fn require_all_read(self) -> Result<()> {
        if self.withheld == 0 {
            return Ok(());
        }
        Err(Error::forbidden(
            "Some of these items are encrypted under a key that you were not granted, so their content \
             cannot be searched. Search the references alone, or ask an admin to grant the key.",
        ))
    }
}

impl Batch {
    pub async fn items(&self, queue: &str) -> Result<Vec<Item>> {
        let contents = open_all(&self.rows, &self.keyring).await?;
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
        let texts = Texts::of(query)?;
        if texts.as_ref().is_some_and(Texts::need_content) {
            view::require_key(caller, queue.key_id)?;
        }
        let shelves = Shelf::matching(|status| match query.status[..] {
            [] => status != Status::Processed || caller.run().is_none(),
            _ => query.status.contains(&status),
        });
        let hidden = caller.run().map_or(Hidden::Nothing, Hidden::ReadLockedAgainst);
        let search = Search { shelves, filters: query.filters().checked()?, hidden };
        Ok(Self { queue, search, texts, with_content: true })
    }

    /// For a reader that needs no content. It is still loaded if the text may be in it.
    pub fn without_content(self) -> Self {
        Self { with_content: self.texts.as_ref().is_some_and(Texts::need_content), ..self }
    }

    pub fn walk(&self) -> Walk<'_> {
        Walk { selection: self, rest: Rest::After(None) }
    }

    /// Through those of `ids` that match.
    pub fn walk_among<'a>(&'a self, ids: &'a [ItemId]) -> Walk<'a> {
        let at_once = if self.with_content { LOADED_WHOLE } else { limits::CALL_ITEMS };
        Walk { selection: self, rest: Rest::Among(ids.chunks(at_once)) }
    }

    /// Up to `size` matches after a position. Fewer, even none, do not mean that the list has ended.
    pub async fn batch(
        &self,
        engine: &Engine,
        db: &impl ConnectionTrait,
        caller: &Caller,
        after: Option<Position>,
        size: usize,
    ) -> Result<Batch> {
        let most = if self.texts.is_some() { SEARCHED_ITEMS } else { size };
        let mut rows = self.search.rows(db, self.queue.id, after, most + 1).await?;
        let found = rows.len();
        rows.truncate(view::fitting(&rows).min(most));
        let position = |row: &Row| Position::of(row, self.search.filters.sort);
        let next = rows.last().filter(|_| rows.len() < found).map(position);
        let mut batch = Batch { next, ..self.sift(engine, db, caller, rows).await? };
        if batch.rows.len() > size {
            batch.rows.truncate(size);
            batch.next = batch.rows.last().map(position);
        }
        Ok(batch)
    }

    /// Keeps the rows that have the text.
    async fn sift(
        &self,
        engine: &Engine,
        db: &impl ConnectionTrait,
        caller: &Caller,
        mut rows: Vec<Row>,
    ) -> Result<Batch> {
        let searches_content = self.texts.as_ref().is_some_and(Texts::need_content);
        let is_withheld =
            |row: &&Row| searches_content && view::require_key(caller, row.key).is_err();
        let looked = Looked {
            at: rows.len() as u64,
            withheld: rows.iter().filter(is_withheld).count() as u64,
        };
        let mut keyring = Keyring::default();
        if self.with_content {
            fill_content(db, self.queue.id, &mut rows).await?;
            let keys =
                rows.iter().filter_map(|row| row.key).filter(|&key| caller.was_granted_entry(key));
            keyring.load(engine, db, keys.collect()).await?;
        }
        let mut batch = Batch { rows, keyring, looked, next: None };
        if let Some(texts) = &self.texts {
            let mut items = batch.items(&self.queue.name).await?.into_iter();
            batch.rows.retain(|_| items.next().is_some_and(|item| texts.are_in(&item)));
        }
        Ok(batch)
    }
}

/// Goes through every match, a batch at a time.
pub(super) struct Walk<'a> {
    selection: &'a Selection,
    rest: Rest<'a>,
}

enum Rest<'a> {
    After(Option<Position>),
    Among(Chunks<'a, ItemId>),
    Nothing,
}

impl Walk<'_> {
    pub async fn next(
        &mut self,
        engine: &Engine,
        db: &impl ConnectionTrait,
        caller: &Caller,
    ) -> Result<Option<Batch>> {
        let selection = self.selection;
        match &mut self.rest {
            Rest::After(after) => {
                let batch = selection.batch(engine, db, caller, *after, SEARCHED_ITEMS).await?;
                self.rest = batch.next.map_or(Rest::Nothing, |next| Rest::After(Some(next)));
                Ok(Some(batch))
            }
            Rest::Among(ids) => {
                let Some(ids) = ids.next() else { return Ok(None) };
                let rows = selection.search.among(db, selection.queue.id, ids).await?;
                selection.sift(engine, db, caller, rows).await.map(Some)
            }
            Rest::Nothing => Ok(None),
        }
    }
}
