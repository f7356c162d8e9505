//! Users, workspaces, tokens, signing in and the audit log.

mod audit;
mod editors;
mod leaving;
mod links;
mod local;
mod members;
mod passwords;
mod profile;
mod service_accounts;
mod sessions;
mod sign_in;
mod tokens;
mod users;
mod workspaces;

use muster_model::Result;
use sea_orm::ConnectionTrait;

pub(crate) use editors::naming_editor;
pub use links::random_code;
pub use local::Local;
pub use sessions::Sessions;
pub use sign_in::SignedIn;

use crate::database::Mutex;
use crate::write::Write;

/// Changes to people take turns, so that two admins cannot each remove the other.
async fn take_turn(write: &Write) -> Result<()> {
    write.tx.execute_raw(Mutex::People.lock(0)).await?;
    Ok(())
}
