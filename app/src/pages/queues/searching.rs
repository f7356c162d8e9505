//! A search that goes on until it has a screenful. The server looks at a few thousand items a call,
//! so the browser calls again and again, and shows how far it has come.

use futures::future::abortable;
use leptos::task::spawn_local;
use muster_model::{ItemId, QueueId};

use crate::console::console;
use crate::pages::prelude::*;

/// How far a search has come.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Progress {
    /// The address that it is for.
    pub query: Query,
    pub found: Vec<ItemId>,
    pub looked_at: u64,
    /// Those among them whose content the viewer may not read, so that it was not searched.
    pub withheld: u64,
    /// The cursor to go on from.
    pub next: Option<String>,
    /// It has neither a screenful nor reached the end.
    pub goes_on: bool,
}

server_functions! { |engine, caller|
    "search_on" fn search_on(queue: QueueId, progress: Progress) -> Progress {
        let name = engine.queue(caller, queue).await?.name;
        let may_open = engine.may_open_items(caller, &name).await?;
        let request = super::filters::request(&progress.query, may_open)?;
        progress.step(engine, caller, &name, request).await?.0
    }
}

#[cfg(feature = "ssr")]
impl Progress {
    /// One call further, and the items that this call found. `request` is for a screenful.
    pub async fn step(
        mut self,
        engine: &muster_engine::Engine,
        caller: &muster_engine::Caller,
        queue: &str,
        mut request: muster_model::search::ItemQuery,
    ) -> muster_model::Result<(Self, Vec<muster_model::items::Item>)> {
        let room = request.limit.unwrap_or_default().saturating_sub(self.found.len() as u32);
        (request.limit, request.cursor) = (Some(room), self.next);
        let (page, looked) = engine.look_through_items(caller, queue, &request).await?;
        self.found.extend(page.items.iter().map(|item| item.id));
        let progress = Self {
            goes_on: page.next.is_some()
                && page.items.len() < room as usize
                && super::filters::looks_for_text(&self.query),
            looked_at: self.looked_at.saturating_add(looked.at),
            withheld: self.withheld.saturating_add(looked.withheld),
            next: page.next,
            ..self
        };
        Ok((progress, page.items))
    }
}

/// Carries on each search that `first`, the page's own call, leaves unfinished.
/// `again` starts it afresh.
pub fn keep_searching(
    queue: QueueId,
    first: Signal<Progress>,
    further: RwSignal<Option<Progress>>,
    again: Trigger,
) {
    // The page is fetched again at every change to the queue, which must not start the search again.
    let unfinished =
        Memo::new(move |_| first.with(|first| first.goes_on.then(|| first.query.clone())));
    Effect::new(move || {
        again.track();
        let start = unfinished.read().is_some().then(|| first.get_untracked());
        further.set(start.clone());
        if let Some(start) = start {
            let (search, handle) = abortable(search_to_the_end(queue, start, further));
            on_cleanup(move || handle.abort());
            spawn_local(async move { search.await.unwrap_or_default() });
        }
    });
}

async fn search_to_the_end(
    queue: QueueId,
    mut progress: Progress,
    shown: RwSignal<Option<Progress>>,
) {
    while progress.goes_on {
        let found_before = progress.found.len();
        match search_on(queue, progress.clone()).await {
            Ok(further) => progress = further,
            Err(failure) => {
                complain(format!("The search stopped early. {failure}"));
                progress.goes_on = false;
            }
        }
        shown.try_set(Some(progress.clone()));
        if progress.found.len() > found_before {
            console().changed.notify();
        }
    }
}
