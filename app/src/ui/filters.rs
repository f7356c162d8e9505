//! Controls that change the address: choices, search boxes and paging.

use leptos::prelude::*;

use super::{Bit, TimeStyle, arranged, bits, link, sentence, time_text, toolbar};
use crate::console::go;
use crate::query::use_address;

/// Links that set `name` to one value each. The empty value removes it.
pub fn choices(
    name: &'static str,
    options: impl Fn() -> Vec<(&'static str, String)> + Send + Sync + 'static,
) -> AnyView {
    let address = use_address();
    let is_chosen = move |value: &str| {
        let query = address.query.get();
        query.value(name) == value
            || query.pairs().iter().any(|pair| pair.0 == name && pair.1 == value)
    };
    let choice = move |(value, title)| {
        link(title, address.with(name, value)).class(if is_chosen(value) { "chosen" } else { "" })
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

/// The filters in the address that have no control of their own, each as a link that removes it.
pub fn applied_filters(with_controls: &'static [&'static str]) -> AnyView {
    let address = use_address();
    let chips = move || {
        let query = address.query.get().without(&["cursor"]).without(with_controls);
        let chip = |(name, value): &(String, String)| {
            let shown =
                value.parse().map_or_else(|_| value.clone(), |at| time_text(at, TimeStyle::Moment));
            link(
                format!("{}: {shown}", sentence(name)),
                address.changed(|query| query.dropping(name, value)),
            )
            .class("chip")
        };
        query.pairs().iter().map(chip).collect()
    };
    toolbar(chips)
}
