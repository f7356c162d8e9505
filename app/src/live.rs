//! Pages arrive with their data, then fetch it again whenever the server says that it may differ.

use std::cell::RefCell;
use std::sync::{Arc, Once, OnceLock};
use std::time::Duration;

use futures::channel::{mpsc, oneshot};
use futures::future::BoxFuture;
use futures::{FutureExt, StreamExt};
use leptos::prelude::*;
use leptos::task::spawn_local;
use muster_model::{Code, Error};
use serde::Serialize;
use serde::de::DeserializeOwned;
use wasm_bindgen::JsCast;
use wasm_bindgen::closure::Closure;
use web_sys::{EventSource, MessageEvent};

use crate::calls::{Failure, Outcome};
use crate::console::{boot, console};
use crate::paths;
use crate::query::{Query, use_address};
use crate::ui::{alert, dead_end, leaving_would_hurt, switch};

const DATABASE_AWAY: &str = "The server cannot reach its database, so this page may be out of date. \
                             It will catch up by itself.";

type Fetch<T> = Arc<dyn Fn(Query) -> BoxFuture<'static, Outcome<T>> + Send + Sync>;

/// `view` is built once, so a form in it keeps what was typed while the data changes around it.
pub fn live<T, F>(
    fetch: impl Fn(Query) -> F + Send + Sync + 'static,
    view: impl Fn(RwSignal<T>) -> AnyView + Send + Sync + 'static,
) -> AnyView
where
    T: Clone + Serialize + DeserializeOwned + Send + Sync + 'static,
    F: Future<Output = Outcome<T>> + Send + 'static,
{
    let fetch: Fetch<T> = Arc::new(move |query| fetch(query).boxed());
    let query = use_address().query;
    let first = OnceResource::new(fetch(query.get_untracked()).map(as_the_browser_reads_it));
    let view = Arc::new(view);
    suspended(Arc::new(move || {
        let (fetch, view) = (fetch.clone(), view.clone());
        Box::pin(async move {
            let data = match first.await {
                Ok(data) => data,
                Err(failure) => return dead_end(&failure.0),
            };
            untrack(|| {
                let data = RwSignal::new(data);
                let again = move |query| {
                    fetch(query).map(move |got| got.map(|got| drop(data.try_set(got)))).boxed()
                };
                keep_current(query, Arc::new(again), Box::new(move || view(data)))
            })
        })
    }))
}

/// A page whose address has a name. Once its subject is found, `fetch` is given that one's id, so
/// that the page follows a rename and never turns to a namesake.
pub fn live_by_id<T, Id, F>(
    id_of: fn(&T) -> Id,
    fetch: impl Fn(Option<Id>, Query) -> F + Send + Sync + 'static,
    view: impl Fn(RwSignal<T>) -> AnyView + Send + Sync + 'static,
) -> AnyView
where
    T: Clone + Serialize + DeserializeOwned + Send + Sync + 'static,
    Id: Copy + Send + Sync + 'static,
    F: Future<Output = Outcome<T>> + Send + 'static,
{
    let id = Arc::new(OnceLock::new());
    let known = id.clone();
    live(
        move |query| fetch(known.get().copied(), query),
        move |data| {
            id.get_or_init(|| data.with(id_of));
            view(data)
        },
    )
}

/// Hydration fails unless both sides draw the same, and JSON does not carry every value: a present
/// null comes back as an absent one. So the server draws what the browser will have.
fn as_the_browser_reads_it<T: Serialize + DeserializeOwned>(fetched: Outcome<T>) -> Outcome<T> {
    #[cfg(feature = "ssr")]
    let fetched = fetched.and_then(|data| {
        let read = serde_json::to_string(&data).and_then(|text| serde_json::from_str(&text));
        Ok(read.map_err(Error::internal)?)
    });
    fetched
}

fn suspended(page: Arc<dyn Fn() -> BoxFuture<'static, AnyView> + Send + Sync>) -> AnyView {
    view! { <Suspense>{move || Suspend::new(page())}</Suspense> }.into_any()
}

/// Fetches one at a time, and shows the reason while that fails. Once the page's subject is deleted
/// or out of the viewer's reach, its data and its buttons go too.
fn keep_current(
    query: Memo<Query>,
    fetch: Fetch<()>,
    page: Box<dyn Fn() -> AnyView + Send + Sync>,
) -> AnyView {
    let (problem, gone) = (RwSignal::new(None), RwSignal::new(None));
    Effect::new(move |asker: Option<mpsc::Sender<()>>| {
        console().changed.track();
        query.track();
        let mut asker = asker.unwrap_or_else(|| {
            // It holds one message, which merges all that come during a fetch.
            let (asker, asked) = mpsc::channel(0);
            spawn_local(refetch(asked, query, fetch.clone(), problem, gone));
            asker
        });
        let _ = asker.try_send(());
        asker
    });
    let page = move |_| match gone.get() {
        Some(error) => dead_end(&error),
        None => (alert(problem.into()), page()).into_any(),
    };
    switch(Signal::derive(move || usize::from(gone.read().is_some())), Box::new(page))
}

async fn refetch(
    mut asked: mpsc::Receiver<()>,
    query: Memo<Query>,
    fetch: Fetch<()>,
    problem: RwSignal<Option<String>>,
    gone: RwSignal<Option<Error>>,
) {
    while asked.next().await.is_some() {
        let Some(query) = query.try_get_untracked() else { return };
        let began = js_sys::Date::now();
        let fetched = fetch(query).await;
        match &fetched {
            Ok(()) => drop(gone.try_set(None)),
            Err(Failure(error)) if matches!(error.code, Code::NotFound | Code::Forbidden) => {
                let has_left_workspace = error.field.as_deref() == Some("workspace");
                if has_left_workspace {
                    console().dialog.set(None);
                }
                if has_left_workspace || !leaving_would_hurt() {
                    gone.try_set(Some(error.clone()));
                }
            }
            Err(_) => {}
        }
        let detail = match fetched {
            Err(Failure(error)) if error.code == Code::Unauthenticated && !leaving_would_hurt() => {
                return reload();
            }
            Err(Failure(error)) if error == Error::unavailable() => Some(DATABASE_AWAY.to_owned()),
            // The sidebar shows a lost connection.
            Err(Failure(error)) if !error.code.is_passing() => Some(error.detail),
            _ => None,
        };
        problem.try_set(detail);
        // A page that is slow to fetch must not keep the server busy all the time.
        sleep(Duration::from_millis((js_sys::Date::now() - began).min(2_000.0) as u64)).await;
    }
}

pub async fn sleep(duration: Duration) {
    let (wake, woken) = oneshot::channel::<()>();
    set_timeout(move || drop(wake), duration);
    let _ = woken.await;
}

/// Only once: events go on arriving meanwhile, and a second call could hit the page that follows.
fn reload() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| drop(location().reload()));
}

thread_local! {
    static EVENTS: RefCell<Option<EventSource>> = const { RefCell::new(None) };
}

/// Listens while the tab is visible. Browsers allow a site only six connections over HTTP/1.
pub fn listen() {
    let heard = Closure::<dyn Fn(MessageEvent)>::new(|event: MessageEvent| {
        console().connected.set(true);
        let outdated = event.data().as_string() != Some(boot(|boot| boot.stamp()));
        if outdated && !leaving_would_hurt() {
            return reload();
        }
        console().changed.notify();
    });
    let lost = Closure::<dyn Fn()>::new(|| {
        console().connected.set(false);
        // If the session is over, this fetch finds out.
        console().changed.notify();
    });
    let (heard, lost) = (heard.into_js_value(), lost.into_js_value());
    let adjust = move || {
        EVENTS.with_borrow_mut(|events| {
            if document().hidden() {
                events.take().inspect(EventSource::close);
            } else if events
                .as_ref()
                .is_none_or(|events| events.ready_state() == EventSource::CLOSED)
            {
                *events = EventSource::new(&paths::to("/events")).ok().inspect(|events| {
                    events.set_onmessage(Some(heard.unchecked_ref()));
                    events.set_onerror(Some(lost.unchecked_ref()));
                });
            }
        });
    };
    adjust();
    // A browser reconnects by itself, but gives up at a refusal such as a proxy's 502.
    set_interval(adjust.clone(), Duration::from_secs(3));
    window_event_listener_untyped("visibilitychange", move |_| adjust());
}
