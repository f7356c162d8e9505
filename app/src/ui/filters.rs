//! Controls that change the address: choices, search boxes and paging.

use leptos::prelude::*;

use super::{Bit, arranged, bits, link, toolbar};
use crate::console::go;
use crate::query::{PLACE, use_address};

const FIRST_PAGE: &str = "first";
/// How far Previous can go back. Proxies refuse an address that is much longer.
const PAGES_BACK: usize = 20;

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

/// Sets `name` on Enter, and also when the box is emptied or left. So text that looks like a filter
/// is one by the time that any other control is used. It is a plain form too, so it works without scripts.
pub fn search(name: &'static str, label: &'static str) -> AnyView {
    repeatable_search(name, label, Trigger::new())
}

/// A [`search`] whose results can get old. Enter on unchanged text notifies `again`.
pub fn repeatable_search(name: &'static str, label: &'static str, again: Trigger) -> AnyView {
    let address = use_address();
    let value = Memo::new(move |_| address.value(name));
    let unapplied = RwSignal::new(None::<String>);
    let apply = move || {
        if address.is_open()
            && let Some(text) = unapplied.try_update(Option::take).flatten()
        {
            go(untrack(|| address.with(name, &text)));
        }
    };
    let typed = move |event| {
        let text = event_target_value(&event).trim().to_owned();
        let is_emptied = text.is_empty();
        unapplied.set(Some(text).filter(|text| *text != value.get_untracked()));
        if is_emptied {
            apply();
        }
    };
    let submit = move |event: leptos::ev::SubmitEvent| {
        event.prevent_default();
        if unapplied.read_untracked().is_none() {
            again.notify();
        }
        apply();
    };
    // Back replaces the text, so nothing typed is left to apply.
    Effect::watch(move || value.get(), move |_, _, _| unapplied.set(None), false);
    view! {
        <form class="search" on:submit=submit>
            <input
                type="search" name=name placeholder=label aria-label=label value=value.get_untracked() prop:value=value
                on:input=typed on:blur=move |_| apply()
            />
            <span class="unapplied" hidden=move || unapplied.try_get().flatten().is_none()>"Press Enter to search"</span>
        </form>
    }
    .into_any()
}

/// `next` is the cursor of the page after this one.
///
/// A cursor leads only forwards. So the address also has the cursors of the pages before, each as
/// `earlier`, with [`FIRST_PAGE`] for the page that has none.
pub fn pager(next: impl Fn() -> Option<String> + Send + Sync + 'static) -> AnyView {
    let address = use_address();
    let page = move |title, trail: &[&str]| {
        let href = address.changed(|query| {
            let query = query.without(&PLACE);
            let (earlier, cursor) = match trail {
                [] | [.., FIRST_PAGE] => return query,
                [earlier @ .., cursor] => (earlier, cursor),
            };
            let remembered = &earlier[earlier.len().saturating_sub(PAGES_BACK)..];
            let query = query.adding("cursor", cursor);
            remembered.iter().fold(query, |query, cursor| query.adding("earlier", cursor))
        });
        link(title, href).class("button")
    };
    let links = move || {
        let query = address.query.get();
        let (earlier, here) = match query.value("cursor") {
            "" => (Vec::new(), FIRST_PAGE),
            cursor => {
                let earlier = query.pairs().iter().filter(|(name, _)| name == "earlier");
                (earlier.map(|(_, cursor)| cursor.as_str()).collect(), cursor)
            }
        };
        let onwards = |next: String| page("Next page", &[&earlier[..], &[here, &next]].concat());
        vec![
            page("First page", &[]).when(here != FIRST_PAGE),
            page("Previous page", &earlier).when(!earlier.is_empty()),
            next().map_or(Bit::Nothing, onwards),
        ]
    };
    arranged("pager", [bits(links)])
}

/// The filters in the address, each as a link that removes it. `describe` is given each name and
/// value. It answers in people's words, or with None for what has its own control or is no filter.
pub fn filter_chips(
    describe: impl Fn(&str, &str) -> Option<String> + Send + Sync + 'static,
) -> AnyView {
    let address = use_address();
    toolbar(move || {
        let chip = |(name, value): &(String, String)| {
            let without = address.changed(|query| query.dropping(name, value));
            Some(link(describe(name, value)?, without).class("chip"))
        };
        address.query.get().pairs().iter().filter_map(chip).collect()
    })
}
