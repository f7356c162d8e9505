//! Listing items. A list takes no lock and changes nothing.

use muster_model::access::Action;
use muster_model::items::Item;
use muster_model::search::{Filters, ItemQuery, Sort, check_call_items};
use muster_model::{ItemId, Page, Paging, Result};

use super::directory::named_queue;
use super::rules::{Hidden, view};
use super::selection::{Looked, Selection};
use super::store::{Position, QueueState};
use crate::{Caller, Engine, paging};

impl Engine {
    pub async fn items(
        &self,
        caller: &Caller,
        queue: &str,
        query: ItemQuery,
    ) -> Result<Page<Item>> {
        let (page, looked) = self.look_through_items(caller, queue, &query).await?;
        looked.require_all_read().map(|()| page)
    }

    /// A page, and how many items were read to fill it, which is a search's progress.
    pub async fn look_through_items(
        &self,
        caller: &Caller,
        queue: &str,
        query: &ItemQuery,
    ) -> Result<(Page<Item>, Looked)> {
        let selection = self.select(caller, queue, query).await?;
        let size = Paging { limit: query.limit, cursor: None }.size()?;
        let after = match paging::decode::<(Sort, Position)>(query.cursor.as_deref())? {
            Some((sort, _)) if sort != query.sort => return Err(paging::foreign_cursor()),
            cursor => cursor.map(|(_, position)| position),
        };
        self.catch_up(caller.workspace(), &[selection.queue.id]).await?;
        let batch = selection.batch(self, &self.db, caller, after, size).await?;
        let page = Page {
            items: batch.items(&selection.queue.name).await?,
            next: batch.next.map(|position| paging::encode(&(query.sort, position))).transpose()?,
        };
        Ok((page, batch.looked))
    }

    /// Those of `ids` that still match. `shorten` takes each in turn, since together their content
    /// may be too much to hold.
    pub async fn items_among<T>(
        &self,
        caller: &Caller,
        queue: &str,
        query: &ItemQuery,
        ids: &[ItemId],
        shorten: fn(Item) -> T,
    ) -> Result<Vec<T>> {
        let selection = self.select(caller, queue, query).await?;
        check_call_items("ids", ids.len())?;
        let (mut walk, mut found) = (selection.walk_among(ids), Vec::new());
        while let Some(batch) = walk.next(self, &self.db, caller).await? {
            found.extend(batch.items(&selection.queue.name).await?.into_iter().map(shorten));
        }
        Ok(found)
    }

    /// How many items pass every filter but `search` and `words`. A search has that many to look through.
    pub async fn count_items(
        &self,
        caller: &Caller,
        queue: &str,
        query: &ItemQuery,
    ) -> Result<u64> {
        let Selection { queue, search, .. } = self.select(caller, queue, query).await?;
        let unfiltered = Filters { sort: query.sort, ..Filters::default() };
        if search.filters == unfiltered && search.hidden == Hidden::Nothing {
            return Ok(QueueState::latest(&self.db, queue.id)
                .await?
                .on(&search.shelves)
                .unsigned_abs());
        }
        search.count(&self.db, queue.id).await
    }

    /// False if the queue is encrypted under a key that the caller was not granted.
    pub async fn may_open_items(&self, caller: &Caller, queue: &str) -> Result<bool> {
        let selection = self.select(caller, queue, &ItemQuery::default()).await?;
        Ok(view::require_key(caller, selection.queue.key_id).is_ok())
    }

    async fn select(&self, caller: &Caller, queue: &str, query: &ItemQuery) -> Result<Selection> {
        caller.require(Action::ViewQueues)?;
        Selection::new(named_queue(&self.db, caller, queue).await?, caller, query)
    }
}
