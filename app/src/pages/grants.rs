//! Choosing who is granted something.

use muster_model::access::{Grantee, GranteeKind};

use super::prelude::*;

server_functions! { |engine, caller|
    /// Only admins may list people and service accounts.
    "grantees" fn grantees() -> Vec<Grantee> {
        let mut all = Vec::new();
        if caller.standing().may(Action::Administer) {
            let members = every(|paging| async move { engine.members(caller, &paging).await }).await?;
            all.extend(members.into_iter().map(|one| Grantee { kind: GranteeKind::User, name: one.login }));
            let accounts = every(|paging| async move { engine.service_accounts(caller, &paging).await }).await?;
            all.extend(accounts.into_iter().map(|one| Grantee { kind: GranteeKind::ServiceAccount, name: one.name }));
        }
        let robots = every(|paging| async move { engine.robots(caller, &paging).await }).await?;
        all.extend(robots.into_iter().map(|one| Grantee { kind: GranteeKind::Robot, name: one.name }));
        all
    }
}

pub const PEOPLE: &[GranteeKind] = &[GranteeKind::User, GranteeKind::ServiceAccount];
pub const PROGRAMS: &[GranteeKind] = &[GranteeKind::Robot, GranteeKind::ServiceAccount];
pub const ANYONE: &[GranteeKind] =
    &[GranteeKind::User, GranteeKind::ServiceAccount, GranteeKind::Robot];

/// Everyone of these kinds, and whoever has a grant already.
pub async fn options(kinds: &[GranteeKind], granted: &[Grantee]) -> Outcome<Options> {
    let others = grantees()
        .await?
        .into_iter()
        .filter(|one| kinds.contains(&one.kind) && !granted.contains(one));
    Ok(granted.iter().cloned().chain(others).map(|one| (key(&one), title(&one))).collect())
}

/// The value of a field in which these are ticked.
pub fn value(granted: &[Grantee]) -> String {
    granted.iter().map(key).collect::<Vec<_>>().join("\n")
}

pub fn ticked(form: Form, field: &str) -> Vec<Grantee> {
    let grantee = |key: &String| {
        let (kind, name) = key.split_once(' ')?;
        Some(Grantee { kind: kind.parse().ok()?, name: name.to_owned() })
    };
    form.ticked(field).iter().filter_map(grantee).collect()
}

/// `nobody` says what it means that there are none.
pub fn shown(granted: &[Grantee], nobody: &str) -> Bit {
    if granted.is_empty() {
        muted(nobody)
    } else {
        tags(&granted.iter().map(title).collect::<Vec<_>>())
    }
}

fn key(grantee: &Grantee) -> String {
    format!("{} {}", grantee.kind, grantee.name)
}

fn title(grantee: &Grantee) -> String {
    match grantee.kind {
        GranteeKind::User => grantee.name.clone(),
        GranteeKind::ServiceAccount => format!("{} (service account)", grantee.name),
        GranteeKind::Robot => format!("{} (robot)", grantee.name),
    }
}
