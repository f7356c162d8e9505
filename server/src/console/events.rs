//! One stream of events for each visible tab. An event says only "look again".

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::Extension;
use axum::extract::State;
use axum::response::sse::Event;
use axum::response::{IntoResponse, Sse};
use futures::{StreamExt, stream};
use muster_app::Visit;
use muster_engine::Subscription;
use muster_model::notices::Topic;
use tower_sessions::Session;

use super::{Console, visitor};

/// A lone change is told at once, and a torrent this often.
const REST: Duration = Duration::from_millis(250);

pub(super) async fn stream(
    State(console): State<Console>,
    Extension(visit): Extension<Visit>,
) -> impl IntoResponse {
    let engine = console.engine.clone();
    let first = event(&visit).retry(Duration::from_secs(1));
    let rest = stream::unfold((engine.subscribe(), visit), move |(subscription, visit)| {
        next(console.clone(), subscription, visit)
    });
    let events = stream::iter([first]).chain(rest).map(Ok::<_, Infallible>);
    // When it ends the page fetches its data, and so learns if the database is away.
    let events = events.take_until(async move { engine.while_reachable(engine.stopping()).await });
    ([("x-accel-buffering", "no")], Sse::new(events))
}

/// Ends the stream once the session or the membership is over.
async fn next(
    console: Console,
    mut subscription: Subscription,
    mut visit: Visit,
) -> Option<(Event, (Subscription, Visit))> {
    tokio::time::sleep(REST).await;
    let workspace = visit.caller.workspace();
    let changes = loop {
        let changes = subscription.next().await;
        if changes.touch(|notice| notice.workspace == workspace) {
            break changes;
        }
    };
    if changes.touch(|notice| notice.topic == Topic::Access) {
        // A session remembers what it loaded, so a new one is needed to see a sign-out.
        let session = Session::new(visit.session.id(), Arc::new(console.engine.sessions()), None);
        visit =
            visitor::visit(&console, session, &visit.boot.membership.workspace.name).await.ok()?;
    }
    Some((event(&visit), (subscription, visit)))
}

fn event(visit: &Visit) -> Event {
    Event::default().data(visit.boot.stamp())
}
