//! Administration: of the workspace for its admins, and of the server for server admins.

mod alerts;
mod audit;
mod members;
mod service_accounts;
mod users;
mod vault;
mod workspaces;

use muster_model::access::Role;
use muster_model::people::Leaver;
use muster_model::{Effect, Error};

use super::prelude::*;
use super::tokens;

server_functions! { |engine, caller|
    "effects_of_leaving" fn effects_of_leaving(who: Leaver) -> Vec<Effect> { engine.effects_of_leaving(caller, who).await? }
}

#[derive(Clone, Copy)]
pub struct Tab {
    key: &'static str,
    title: &'static str,
    for_server_admins: bool,
    content: fn() -> AnyView,
}

const fn tab(
    key: &'static str,
    title: &'static str,
    for_server_admins: bool,
    content: fn() -> AnyView,
) -> Tab {
    Tab { key, title, for_server_admins, content }
}

const TABS: &[Tab] = &[
    tab("members", "Members", false, members::tab),
    tab("service-accounts", "Service accounts", false, service_accounts::tab),
    tab("tokens", "Tokens", false, || live(|query| tokens::tokens(true, query), tokens::table)),
    tab("vault", "Vault", false, vault::tab),
    tab("alerts", "Alerts", false, alerts::tab),
    tab("audit-log", "Audit log", false, audit::tab),
    tab("users", "Users", true, users::tab),
    tab("workspaces", "Workspaces", true, workspaces::tab),
];

/// Those that the viewer may open.
pub fn open_tabs() -> Vec<Tab> {
    let server_admin = boot(|boot| boot.profile.user.server_admin);
    TABS.iter()
        .copied()
        .filter(|tab| if tab.for_server_admins { server_admin } else { may(Action::Administer) })
        .collect()
}

/// An empty `key` opens the first tab.
pub fn page(key: String) -> AnyView {
    let offered = open_tabs();
    let Some(open) = offered.iter().find(|tab| tab.key == key || key.is_empty()) else {
        if key.is_empty() || TABS.iter().any(|tab| tab.key == key) {
            let is_of_server = TABS.iter().any(|tab| tab.key == key && tab.for_server_admins);
            let whom = if is_of_server { "server admins" } else { "admins" };
            return dead_end(&Error::forbidden(format!("This page is for {whom}. Ask one.")));
        }
        return super::no_such_page();
    };
    let links =
        offered.iter().map(|tab| (tab.title, paths::to("/admin/") + tab.key, tab.key == open.key));
    parts([Header::new("Administration").view(), tabs(links), (open.content)()])
}

/// What a tab is for, and its buttons.
fn intro(about: &'static str, actions: fn() -> Vec<Bit>) -> AnyView {
    arranged("section-head", [paragraph("muted", about), toolbar(actions)])
}

fn role_field(form: Form, options: Options) -> AnyView {
    let hint = "Viewers read. Operators also handle items, locks and runs. Developers also change queues, \
                robots and conditions. Admins do everything.";
    form.field("role", "Role").hint(hint).select(options)
}

fn standing(disabled: bool) -> Bit {
    if disabled { badge(Tone::Plain, "Disabled") } else { badge(Tone::Good, "Active") }
}

/// Asks whether to remove or disable someone, and shows what would follow.
fn leaving_dialog(title: String, who: Leaver) -> Dialog {
    let effects = move || effects_of_leaving(who.clone());
    Dialog::new(title).effects(effects).content(disable_launches_field).dangerous()
}

fn disable_launches_field(form: Form) -> AnyView {
    form.field("disable_launches", "Also disable their launch conditions and schedules")
        .hint("Those of which they are the author, on hosts that they may no longer use. Any are named here first.")
        .check()
}

/// The role of a member or a service account that has the role `present`.
fn role_change_fields(form: Form, present: Role) -> AnyView {
    let is_lower = move || form.choice::<Role>("role").is_ok_and(|role| role < present);
    parts([
        role_field(form, variants::<Role>()),
        only_if(is_lower, move || disable_launches_field(form)),
    ])
}

/// Anyone can take a colleague's full name, so the login goes with it.
pub fn called(full_name: &str, login: &str) -> String {
    if full_name == login { login.to_owned() } else { format!("{full_name} ({login})") }
}

/// The same on two lines, for a table.
pub fn person(full_name: &str, login: &str) -> Bit {
    stack([text(full_name), muted(login).when(login != full_name)])
}
