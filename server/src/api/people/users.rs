//! What server admins manage, and what people manage of themselves.

use axum::http::StatusCode;
use muster_engine::Engine;
use muster_model::people::{
    NewUser, NewWorkspace, PasswordChange, Profile, ProfileChange, User, UserChange, Workspace,
};
use muster_model::{Page, Paging};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::api::extract::{Call, Path, Query};
use crate::api::problem::{Answer, Created, Json};

pub(super) fn routes() -> OpenApiRouter<Engine> {
    OpenApiRouter::new()
        .routes(routes!(users, create_user))
        .routes(routes!(change_user))
        .routes(routes!(workspaces, create_workspace))
        .routes(routes!(profile, change_profile))
        .routes(routes!(change_password))
}

/// List users
#[utoipa::path(
    get, path = "/users", tag = "People", params(Paging),
    responses((status = 200, body = Page<User>))
)]
async fn users(
    Query(paging): Query<Paging>,
    Call(engine, caller, _): Call,
) -> Answer<Json<Page<User>>> {
    Ok(Json(engine.users(&caller, &paging).await?))
}

/// Create a user
#[utoipa::path(
    post, path = "/users", tag = "People",
    request_body = NewUser,
    responses((status = 201, body = User))
)]
async fn create_user(Call(engine, caller, body): Call<NewUser>) -> Answer<Created<User>> {
    Ok(Created(engine.create_user(&caller, body).await?))
}

/// Change or disable a user, or reset their password
#[utoipa::path(
    patch, path = "/users/{login}", tag = "People", params(("login" = String, Path)),
    request_body = UserChange,
    responses((status = 200, body = User))
)]
async fn change_user(
    Path(login): Path<String>,
    Call(engine, caller, body): Call<UserChange>,
) -> Answer<Json<User>> {
    Ok(Json(engine.change_user(&caller, &login, body).await?))
}

/// List workspaces
#[utoipa::path(
    get, path = "/workspaces", tag = "People", params(Paging),
    responses((status = 200, body = Page<Workspace>))
)]
async fn workspaces(
    Query(paging): Query<Paging>,
    Call(engine, caller, _): Call,
) -> Answer<Json<Page<Workspace>>> {
    Ok(Json(engine.workspaces(&caller, &paging).await?))
}

/// Create a workspace
#[utoipa::path(
    post, path = "/workspaces", tag = "People",
    request_body = NewWorkspace,
    responses((status = 201, body = Workspace))
)]
async fn create_workspace(
    Call(engine, caller, body): Call<NewWorkspace>,
) -> Answer<Created<Workspace>> {
    Ok(Created(engine.create_workspace(&caller, body).await?))
}

/// Read your profile
#[utoipa::path(get, path = "/me", tag = "People", responses((status = 200, body = Profile)))]
async fn profile(Call(engine, caller, _): Call) -> Answer<Json<Profile>> {
    Ok(Json(engine.profile(&caller).await?))
}

/// Change your full name
#[utoipa::path(
    patch, path = "/me", tag = "People",
    request_body = ProfileChange,
    responses((status = 200, body = Profile))
)]
async fn change_profile(Call(engine, caller, body): Call<ProfileChange>) -> Answer<Json<Profile>> {
    Ok(Json(engine.change_profile(&caller, body).await?))
}

/// Change your password
#[utoipa::path(
    post, path = "/me/password", tag = "People",
    request_body = PasswordChange,
    responses((status = 204))
)]
async fn change_password(Call(engine, caller, body): Call<PasswordChange>) -> Answer<StatusCode> {
    engine.change_password(&caller, body).await?;
    Ok(StatusCode::NO_CONTENT)
}
