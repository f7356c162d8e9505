//! The pages, and which address shows which.

mod admin;
mod conditions;
mod grants;
mod hosts;
mod items;
mod launching;
mod locks;
mod overview;
mod profile;
mod queues;
mod robots;
mod runs;
mod schedules;
mod tokens;

use std::str::FromStr;

use icondata_core::Icon;
use icondata_lu as icons;
use leptos::prelude::*;
use leptos_router::components::{FlatRoutes, Route};
use leptos_router::hooks::use_params_map;
use leptos_router::path;
use muster_model::Error;
use muster_model::access::Action;

use crate::console::may;
use crate::ui::dead_end;

/// What every page imports.
mod prelude {
    pub use icondata_lu as icons;
    pub use leptos::prelude::*;
    pub use muster_model::Page;
    #[cfg(feature = "ssr")]
    pub use muster_model::Paging;
    pub use muster_model::access::Action;
    pub use serde::{Deserialize, Serialize};

    pub use crate::calls::Outcome;
    #[cfg(feature = "ssr")]
    pub use crate::calls::every;
    pub use crate::console::{boot, go, may};
    pub use crate::live::{live, live_by_id};
    pub use crate::paths;
    pub use crate::query::{Query, use_address};
    pub use crate::ui::*;
}

/// An entry of the navigation.
pub struct Section {
    pub title: &'static str,
    pub icon: Icon,
    pub path: &'static str,
    /// The first segments of the paths that belong to it.
    pub holds: &'static [&'static str],
}

pub fn sections() -> Vec<Section> {
    let section = |title, icon, path, holds| Section { title, icon, path, holds };
    let mut sections = vec![
        section("Overview", icons::LuLayoutDashboard, "", &[""][..]),
        section("Launch conditions", icons::LuZap, "/launch-conditions", &["launch-conditions"]),
        section("Resource queues", icons::LuLayers, "/queues", &["queues", "items"]),
        section("Runs", icons::LuCirclePlay, "/runs", &["runs"]),
        section("Locks", icons::LuLock, "/locks", &["locks"]),
        section("Robots", icons::LuBot, "/robots", &["robots"]),
        section("Hosts", icons::LuServer, "/hosts", &["hosts"]),
    ];
    sections.retain(|_| may(Action::View));
    if !admin::open_tabs().is_empty() {
        sections.push(section("Administration", icons::LuSettings, "/admin", &["admin"]));
    }
    sections
}

pub fn routes() -> AnyView {
    view! {
        <FlatRoutes fallback=no_such_page>
            <Route path=path!("/w/:workspace") view=plain(start_page) />
            <Route path=path!("/w/:workspace/launch-conditions") view=plain(conditions::list) />
            <Route path=path!("/w/:workspace/launch-conditions/schedules") view=plain(schedules::list) />
            <Route path=path!("/w/:workspace/launch-conditions/schedules/new") view=plain(schedules::create_page) />
            <Route path=path!("/w/:workspace/launch-conditions/schedules/:key") view=keyed(schedules::card) />
            <Route path=path!("/w/:workspace/launch-conditions/schedules/:key/edit") view=keyed(schedules::edit_page) />
            <Route path=path!("/w/:workspace/launch-conditions/new") view=plain(conditions::create_page) />
            <Route path=path!("/w/:workspace/launch-conditions/:key") view=keyed(conditions::card) />
            <Route path=path!("/w/:workspace/launch-conditions/:key/edit") view=keyed(conditions::edit_page) />
            <Route path=path!("/w/:workspace/queues") view=plain(queues::list) />
            <Route path=path!("/w/:workspace/queues/:key") view=keyed(queues::items_tab) />
            <Route path=path!("/w/:workspace/queues/:key/charts") view=keyed(queues::charts_tab) />
            <Route path=path!("/w/:workspace/queues/:key/launch-conditions") view=keyed(queues::conditions_tab) />
            <Route path=path!("/w/:workspace/queues/:key/settings") view=keyed(queues::settings_tab) />
            <Route path=path!("/w/:workspace/items/:key") view=keyed(items::page) />
            <Route path=path!("/w/:workspace/runs") view=plain(runs::list) />
            <Route path=path!("/w/:workspace/runs/new") view=plain(runs::start_page) />
            <Route path=path!("/w/:workspace/runs/:key") view=keyed(runs::page) />
            <Route path=path!("/w/:workspace/locks") view=plain(locks::named_tab) />
            <Route path=path!("/w/:workspace/locks/items") view=plain(locks::items_tab) />
            <Route path=path!("/w/:workspace/robots") view=plain(robots::list) />
            <Route path=path!("/w/:workspace/robots/:key") view=keyed(robots::card) />
            <Route path=path!("/w/:workspace/hosts") view=plain(hosts::list) />
            <Route path=path!("/w/:workspace/hosts/groups/:key") view=keyed(hosts::group_card) />
            <Route path=path!("/w/:workspace/hosts/accounts/:key") view=keyed(hosts::account_card) />
            <Route path=path!("/w/:workspace/admin") view=plain(|| admin::page(String::new())) />
            <Route path=path!("/w/:workspace/admin/:key") view=keyed(admin::page) />
            <Route path=path!("/w/:workspace/profile") view=plain(profile::page) />
        </FlatRoutes>
    }
    .into_any()
}

/// A server admin who is in no workspace has no overview.
fn start_page() -> AnyView {
    if may(Action::View) { overview::page() } else { admin::page(String::new()) }
}

/// Gives all pages one type, so that the router is compiled once.
fn plain(page: fn() -> AnyView) -> fn() -> AnyView {
    page
}

/// A page for the thing that the path's `key` names, built anew for another.
fn keyed<K: FromStr + 'static>(page: fn(K) -> AnyView) -> impl Fn() -> AnyView + Clone + Send {
    move || for_key(Box::new(move |key| key.parse().map_or_else(|_| no_such_page(), page)))
}

fn for_key(page: Box<dyn Fn(String) -> AnyView + Send + Sync>) -> AnyView {
    let params = use_params_map();
    let key = Memo::new(move |_| params.read().get("key").unwrap_or_default());
    let page = StoredValue::new(page);
    view! { <For each=move || [key.get()] key=String::clone children=move |key| untrack(|| page.read_value()(key)) /> }.into_any()
}

fn no_such_page() -> AnyView {
    dead_end(&Error::not_found("page at this address"))
}
