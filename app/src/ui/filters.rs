//! Controls that change the address: choices, search boxes and paging.

use leptos::prelude::*;

use super::{Bit, arranged, bits, link};
use crate::console::go;
use crate::query::use_address;

/// Links that set `name` to one value each. The empty value removes it.
pub fn choices(
    name: &'static str,
    options: impl Fn() -> Vec<(&'static str, String)> + Send + Sync + 'static,
) -> AnyView {
    let address = use_address();
    let choice = move |(value, title)| {
        link(title, address.with(name, value)).class(if address.value(name) == value {
            "chosen"
        } else {
            ""
        })
    };
    arranged("choices", [bits(move || options().into_iter().map(choice).collect())])
}

/// Sets `name` on Enter. It is a plain form too, so it works without scripts.
pub fn search(name: &'static str, label: &'static str) -> AnyView {
    let address = use_address();
    let input = NodeRef::<leptos::html::Input>::new();
    let submit = move |event: leptos::ev::SubmitEvent| {
        event.prevent_default();
        if let Some(input) = input.get_untracked() {
            go(untrack(|| address.with(name, input.value().trim())));
        }
    };
    let value = Memo::new(move |_| address.value(name));
    view! {
        <form class="search" on:submit=submit>
            <input type="search" name=name placeholder=label aria-label=label value=value.get_untracked() prop:value=value node_ref=input />
        </form>
    }
    .into_any()
}

/// `next` is the cursor of the page after this one.
pub fn pager(next: impl Fn() -> Option<String> + Send + Sync + 'static) -> AnyView {
    let address = use_address();
    let page =
        move |title, cursor: &str| link(title, address.with("cursor", cursor)).class("button");
    let links = move || {
        let first = page("First page", "").when(!address.value("cursor").is_empty());
        vec![first, next().map_or(Bit::Nothing, |cursor| page("Next page", &cursor))]
    };
    arranged("pager", [bits(links)])
}
