//! Refuses at the door what the server has no room for, or cannot do without its database.

use std::sync::Arc;
use std::time::Instant;

use axum::Router;
use axum::extract::{MatchedPath, Request, State};
use axum::http::Method;
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use muster_engine::Engine;
use muster_model::{Code, Error, Result};

use super::Limits;
use super::bodies::{Room, Share};
use crate::api::{Problem, REFERENCE_PATH};
use crate::metrics::Traffic;

/// How the routes end that keep runs and accounts alive. Overload refuses none of them.
const VITAL: [&str; 4] = ["/heartbeat", "/poll", "/end", "/healthz"];
/// And those that may wait. They get four fifths of the room, or waiters could keep out the very
/// requests that they wait for.
const WAITING: [&str; 3] = ["/claim", "/collect", "/acquire"];
/// How the routes begin that answer in problems. The console has a page for an absent database.
const API: [&str; 3] = ["/api/v1/", "/uipath/", "/healthz"];

/// And those whose answers are in memory anyway. Anyone may ask for them, so they take no room.
const EMBEDDED: [&str; 3] = ["/assets/", "/api/docs", REFERENCE_PATH];

struct Gate {
    engine: Engine,
    limits: Limits,
    traffic: Arc<Traffic>,
    room: Arc<Room>,
}

pub(crate) fn guarded(
    router: Router,
    engine: &Engine,
    limits: Limits,
    traffic: Arc<Traffic>,
) -> Router {
    let gate = Gate { engine: engine.clone(), limits, traffic, room: Room::new(limits.body_bytes) };
    router.layer(middleware::from_fn_with_state(Arc::new(gate), admit))
}

async fn admit(State(gate): State<Arc<Gate>>, request: Request, next: Next) -> Response {
    let (method, began) = (request.method().clone(), Instant::now());
    // The route's pattern, since the path itself may hold a name or a secret.
    let route = request.extensions().get::<MatchedPath>().cloned();
    let route = route.as_ref().map_or("other", MatchedPath::as_str);
    let response = gate.pass(route, request, next).await;
    let response = response.unwrap_or_else(|refusal| Problem::from(refusal).into_response());
    let (status, took) = (response.status().as_u16(), began.elapsed());
    gate.traffic.record(&method, route, status, took);
    tracing::debug!(%method, route, status, ms = took.as_secs_f64() * 1e3, "Answered a request");
    response
}

impl Gate {
    async fn pass(&self, route: &str, request: Request, next: Next) -> Result<Response> {
        let ends_in = |endings: &[&str]| endings.iter().any(|ending| route.ends_with(ending));
        let (others, _in_flight) = self.traffic.enter();
        let allowed = |most: usize| if ends_in(&WAITING) { most - most / 5 } else { most };
        let is_full = others >= allowed(self.limits.requests) || self.room.is_overdrawn();
        if is_full && !ends_in(&VITAL) {
            return Err(overloaded());
        }
        let share = Share::of(&self.room, allowed(self.limits.body_bytes));
        let changes = !request.method().is_safe();
        // An import goes to disk as it arrives.
        let in_memory =
            !(request.method() == Method::POST && request.uri().path().ends_with("/import"));
        let answering =
            next.run(request.map(|body| share.receive(body, self.limits.patience, in_memory)));
        let response = match API.iter().any(|start| route.starts_with(start)) {
            true => self.engine.while_reachable(answering).await?,
            false => answering.await,
        };
        share.refusal()?;
        if EMBEDDED.iter().any(|start| route.starts_with(start)) {
            return Ok(response);
        }
        Share::of(&self.room, self.limits.body_bytes).send(response, changes).await
    }
}

pub(super) fn overloaded() -> Error {
    Error::new(Code::Busy, "The server has more work than it has room for. Try again shortly.")
}
