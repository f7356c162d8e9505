//! Users, workspaces, members, tokens and the audit log.

mod users;
mod workspace;

use muster_engine::Engine;
use utoipa_axum::router::OpenApiRouter;

pub(super) fn routes() -> OpenApiRouter<Engine> {
    users::routes().merge(workspace::routes())
}
