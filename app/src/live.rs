//! Pages arrive with their data, then fetch it again whenever the server says that it may differ.

use std::cell::RefCell;
use std::sync::Arc;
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
use crate::ui::{alert, dead_end};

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
    let first = OnceResource::new(fetch(query.get_untracked()));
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
                (keep_current(query, Arc::new(again)), view(data)).into_any()
            })
        })
    }))
}

fn suspended(page: Arc<dyn Fn() -> BoxFuture<'static, AnyView> + Send + Sync>) -> AnyView {
    view! { <Suspense>{move || Suspend::new(page())}</Suspense> }.into_any()
}

/// Fetches one at a time, and shows the reason while that fails.
fn keep_current(query: Memo<Query>, fetch: Fetch<()>) -> AnyView {
    let problem = RwSignal::new(None);
    Effect::new(move |asker: Option<mpsc::Sender<()>>| {
        console().changed.track();
        query.track();
        let mut asker = asker.unwrap_or_else(|| {
            // It holds one message, which merges all that come during a fetch.
            let (asker, asked) = mpsc::channel(0);
            spawn_local(refetch(asked, query, fetch.clone(), problem));
            asker
        });
        let _ = asker.try_send(());
        asker
    });
    alert(problem.into())
}

async fn refetch(
    mut asked: mpsc::Receiver<()>,
    query: Memo<Query>,
    fetch: Fetch<()>,
    problem: RwSignal<Option<String>>,
) {
    while asked.next().await.is_some() {
        let Some(query) = query.try_get_untracked() else { return };
        let began = js_sys::Date::now();
        let detail = match fetch(query).await {
            Err(Failure(error)) if error.code == Code::Unauthenticated && !reload_would_hurt() => {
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

/// Whether it would lose what was typed, or a secret that is shown only once.
fn reload_would_hurt() -> bool {
    matches!(document().query_selector("form.edited, dialog .secret"), Ok(Some(_)))
}

fn reload() {
    let _ = location().reload();
}

thread_local! {
    static EVENTS: RefCell<Option<EventSource>> = const { RefCell::new(None) };
}

/// Listens while the tab is visible. Browsers allow a site only six connections over HTTP/1.
pub fn listen() {
    let heard = Closure::<dyn Fn(MessageEvent)>::new(|event: MessageEvent| {
        console().connected.set(true);
        let outdated = event.data().as_string() != Some(boot(|boot| boot.stamp()));
        if outdated && !reload_would_hurt() {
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
