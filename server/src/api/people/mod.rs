//! Users, workspaces, members, tokens and the audit log.

use muster_engine::Engine;
use utoipa_axum::router::OpenApiRouter;

pub(super) fn routes() -> OpenApiRouter<Engine> {
    OpenApiRouter::new()
}
