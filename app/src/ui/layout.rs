//! The large parts of a page.

use leptos::prelude::*;
use leptos_meta::Title;
use muster_model::Error;
use muster_model::access::Action;

use super::{Bit, bits, link_kind};
use crate::paths;

pub struct Header {
    title: Signal<String>,
    parent: Option<(String, String)>,
    beside: AnyView,
    actions: AnyView,
}

impl Header {
    pub fn new(title: impl Into<Signal<String>>) -> Self {
        Self { title: title.into(), parent: None, beside: ().into_any(), actions: ().into_any() }
    }

    /// A link to the page above.
    pub fn under(self, title: &str, href: String) -> Self {
        Self { parent: Some((title.to_owned(), href)), ..self }
    }

    /// Badges and the like, after the title.
    pub fn beside(self, source: impl Fn() -> Vec<Bit> + Send + Sync + 'static) -> Self {
        Self { beside: bits(source), ..self }
    }

    pub fn actions(self, source: impl Fn() -> Vec<Bit> + Send + Sync + 'static) -> Self {
        Self { actions: bits(source), ..self }
    }

    pub fn view(self) -> AnyView {
        let Self { title, parent, beside, actions } = self;
        view! {
            <Title text=move || format!("{} · Muster", title.try_get().unwrap_or_default()) />
            <header class="header">
                <div class="heading">
                    {parent.map(|(text, href)| super::link(text, href).class("parent").view())}
                    <h1>{title}</h1>
                    {beside}
                </div>
                <div class="toolbar">{actions}</div>
            </header>
        }
        .into_any()
    }
}

/// Parts, one below the other.
pub fn parts(parts: impl IntoIterator<Item = AnyView>) -> AnyView {
    Vec::from_iter(parts).into_any()
}

/// A box whose `class` arranges its parts.
pub fn arranged(class: &'static str, parts: impl IntoIterator<Item = AnyView>) -> AnyView {
    view! { <div class=class>{Vec::from_iter(parts)}</div> }.into_any()
}

/// Fields, two to a row where there is room.
pub fn pair(fields: impl IntoIterator<Item = AnyView>) -> AnyView {
    arranged("pair", fields)
}

pub fn toolbar(source: impl Fn() -> Vec<Bit> + Send + Sync + 'static) -> AnyView {
    arranged("toolbar", [bits(source)])
}

pub fn section(title: &'static str, content: AnyView) -> AnyView {
    section_with(title, Vec::new, content)
}

pub fn section_with(
    title: &'static str,
    actions: impl Fn() -> Vec<Bit> + Send + Sync + 'static,
    content: AnyView,
) -> AnyView {
    titled(title, toolbar(actions), content)
}

fn titled(title: &'static str, toolbar: AnyView, content: AnyView) -> AnyView {
    view! { <section aria-label=title><div class="section-head"><h2>{title}</h2>{toolbar}</div>{content}</section> }.into_any()
}

/// `content` is built anew each time that `shown` turns true, and at no other time.
pub fn only_if(
    shown: impl Fn() -> bool + Send + Sync + 'static,
    content: impl Fn() -> AnyView + Send + Sync + 'static,
) -> AnyView {
    switch(
        Signal::derive(move || usize::from(shown())),
        Box::new(move |case| if case == 1 { content() } else { ().into_any() }),
    )
}

/// Builds the content for `case` anew whenever that changes, and at no other time.
pub fn switch(
    case: Signal<usize>,
    content: Box<dyn Fn(usize) -> AnyView + Send + Sync>,
) -> AnyView {
    let case = Memo::new(move |_| case.get());
    (move || {
        let case = case.get();
        untrack(|| content(case))
    })
    .into_any()
}

/// Each tab is a link: its title, its address, and whether it is the open one.
pub fn tabs(tabs: impl IntoIterator<Item = (&'static str, String, bool)>) -> AnyView {
    let tab = |(title, href, open): (&'static str, String, bool)| view! { <a rel=link_kind(&href) href=href.clone() aria-current=open.then_some("page")>{title}</a> };
    view! { <nav class="tabs" aria-label="Tabs">{tabs.into_iter().map(tab).collect_view()}</nav> }
        .into_any()
}

pub type Facts = Vec<(&'static str, Bit)>;

/// Names and values. `class` is `facts` for a list and `tiles` for a row of figures.
fn definitions(class: &'static str, source: Signal<Facts>) -> AnyView {
    let source = Memo::new(move |_| source.get());
    let shown = move || {
        source.with(|facts| {
            facts
                .iter()
                .filter(|fact| fact.1 != Bit::Nothing)
                .map(|fact| fact.0)
                .collect::<Vec<_>>()
        })
    };
    let fact = move |name: &'static str| {
        let value = move || {
            source.with(|facts| {
                facts.iter().filter(|fact| fact.0 == name).map(|fact| fact.1.clone()).collect()
            })
        };
        view! { <div><dt>{name}</dt><dd>{bits(value)}</dd></div> }
    };
    view! { <dl class=class><For each=shown key=|name| *name children=fact /></dl> }.into_any()
}

pub fn facts(source: impl Fn() -> Facts + Send + Sync + 'static) -> AnyView {
    definitions("facts", Signal::derive(source))
}

pub fn tiles(source: impl Fn() -> Facts + Send + Sync + 'static) -> AnyView {
    definitions("tiles", Signal::derive(source))
}

pub fn paragraph(class: &'static str, text: impl ToString) -> AnyView {
    view! { <p class=class>{text.to_string()}</p> }.into_any()
}

pub fn alert(problem: Signal<Option<String>>) -> AnyView {
    let problem = Memo::new(move |_| problem.get());
    (move || problem.get().map(|detail| view! { <p class="alert" role="alert">{detail}</p> }))
        .into_any()
}

pub fn empty_state((title, advice): (&'static str, &'static str)) -> AnyView {
    view! { <div class="empty"><b>{title}</b>{(!advice.is_empty()).then(|| paragraph("", advice))}</div> }.into_any()
}

/// A button that opens a panel below it.
pub fn menu(title: &'static str, content: AnyView) -> AnyView {
    let summary = view! { <summary class="button">{title}{super::icon(icondata_lu::LuChevronDown)}</summary> };
    view! { <details class="menu">{summary}<div>{content}</div></details> }.into_any()
}

/// A page that only makes sense to those who may do `action`.
pub fn needing(action: Action, page: impl FnOnce() -> AnyView) -> AnyView {
    match crate::console::standing().require(action) {
        Ok(()) => page(),
        Err(refusal) => dead_end(&refusal),
    }
}

/// In place of a page that cannot be shown.
pub fn dead_end(error: &Error) -> AnyView {
    #[cfg(feature = "ssr")]
    crate::calls::set_status(error.code);
    let way_out = super::link("Go to the overview", paths::to("")).class("button").view();
    parts([
        Header::new("This page cannot be shown").view(),
        arranged("empty", [paragraph("", &error.detail), way_out]),
    ])
}
