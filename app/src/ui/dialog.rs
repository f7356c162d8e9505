//! The one modal window: a question, or a short form.

use std::sync::Arc;

use futures::future::LocalBoxFuture;
use leptos::attr::custom::CustomAttribute;
use leptos::prelude::*;
use muster_model::Effect;
use wasm_bindgen::JsCast;

use super::conflict::{Reload, reloading};
use super::submit::Submit;
use super::{Form, Row, Table, Values, button, paragraph, parts};
use crate::calls::Outcome;
use crate::console::console;

type Sender = dyn Fn(Form) -> LocalBoxFuture<'static, Outcome> + Send + Sync;
type FetchEffects = dyn Fn() -> LocalBoxFuture<'static, Outcome<Vec<Effect>>> + Send + Sync;

#[derive(Clone)]
pub struct Dialog {
    title: Arc<str>,
    paragraphs: Vec<(&'static str, String)>,
    values: Values,
    content: Option<Arc<dyn Fn(Form) -> AnyView + Send + Sync>>,
    confirm: Option<(String, Arc<Sender>)>,
    effects: Option<Arc<FetchEffects>>,
    revised: Option<(i64, Reload)>,
    dismiss: Option<&'static str>,
    dangerous: bool,
    wide: bool,
    is_shown_once: bool,
}

impl Dialog {
    pub fn new(title: impl Into<Arc<str>>) -> Self {
        Self {
            title: title.into(),
            paragraphs: Vec::new(),
            values: Values::new(),
            content: None,
            confirm: None,
            effects: None,
            revised: None,
            dismiss: None,
            dangerous: false,
            wide: false,
            is_shown_once: false,
        }
    }

    pub fn says(mut self, text: impl Into<String>) -> Self {
        self.paragraphs.push(("", text.into()));
        self
    }

    pub fn warns(mut self, warnings: impl IntoIterator<Item = String>) -> Self {
        self.paragraphs.extend(warnings.into_iter().map(|text| ("alert warning", text)));
        self
    }

    /// Shows what else its action will do. The server refuses the action if that is no longer so.
    pub fn effects<F: Future<Output = Outcome<Vec<Effect>>> + 'static>(
        self,
        fetch: impl Fn() -> F + Send + Sync + 'static,
    ) -> Self {
        Self { effects: Some(Arc::new(move || Box::pin(fetch()))), ..self }
    }

    /// See [`Form::revised`].
    pub fn revised<F: Future<Output = Outcome<(Values, i64)>> + 'static>(
        self,
        revision: i64,
        reload: impl Fn() -> F + Send + Sync + 'static,
    ) -> Self {
        Self { revised: Some((revision, reloading(reload))), ..self }
    }

    pub fn values(self, values: Values) -> Self {
        Self { values, ..self }
    }

    pub fn content(self, content: impl Fn(Form) -> AnyView + Send + Sync + 'static) -> Self {
        Self { content: Some(Arc::new(content)), ..self }
    }

    /// Its content is a table that does not change.
    pub fn listing(self, table: Table, rows: Vec<Row>) -> Self {
        self.wide().content(move |_| table.clone().fixed(rows.clone()))
    }

    pub fn dangerous(self) -> Self {
        Self { dangerous: true, ..self }
    }

    pub fn wide(self) -> Self {
        Self { wide: true, ..self }
    }

    /// What it shows cannot be shown again, so only its button closes it.
    pub fn shown_once(self) -> Self {
        Self { is_shown_once: true, ..self }
    }

    /// The label of the button that closes it, where "Cancel" would be ambiguous.
    pub fn dismiss(self, label: &'static str) -> Self {
        Self { dismiss: Some(label), ..self }
    }

    /// Opens it with a button that calls `send`. It closes if that succeeds.
    pub fn ask<T: Clone + Send + Sync + 'static, F: Future<Output = Outcome> + 'static>(
        self,
        label: impl Into<String>,
        subject: T,
        send: fn(T, Form) -> F,
    ) {
        let send: Arc<Sender> = Arc::new(move |form| Box::pin(send(subject.clone(), form)));
        Self { confirm: Some((label.into(), send)), ..self }.open();
    }

    pub fn open(self) {
        close_dialog();
        console().dialog.set(Some(self));
    }

    fn view(self) -> AnyView {
        let Self {
            title,
            paragraphs,
            values,
            content,
            confirm,
            effects,
            revised,
            dismiss,
            dangerous,
            wide,
            is_shown_once,
        } = self;
        let form = Form::new("dialog", values);
        let form = revised.map_or(form, |revised| form.revised_by(revised));
        if let Some(fetch) = effects {
            form.effects.fetch(fetch(), form.errors);
        }
        let paragraphs = paragraphs.into_iter().map(|(class, text)| paragraph(class, text));
        let content = parts(paragraphs.chain(content.map(|content| content(form))));
        let dismiss = button(
            dismiss.unwrap_or(if confirm.is_some() { "Cancel" } else { "Close" }),
            close_dialog,
        );
        let submit = confirm.map(|(label, sender)| {
            let own = title.clone();
            let send = move || -> LocalBoxFuture<'static, Outcome> {
                let (sender, own) = (sender.clone(), own.clone());
                Box::pin(async move {
                    sender(form).await?;
                    // Sending may have opened another.
                    if console().dialog.with_untracked(|open| {
                        open.as_ref().is_some_and(|open| Arc::ptr_eq(&open.title, &own))
                    }) {
                        close_dialog();
                    }
                    Ok(())
                })
            };
            let class = if dangerous { "button danger" } else { "button primary" };
            Submit { label, class, is_fixed: true, send: Box::new(send) }
        });
        let element = NodeRef::<leptos::html::Dialog>::new();
        element.on_load(|element| drop(element.show_modal()));
        // Escape is easily pressed by mistake, as when a list of suggestions was to go.
        let stays_open = move || is_shown_once || form.busy.get() || form.is_edited();
        let cancel = move |event: web_sys::Event| {
            // A file field sends this event too, when its chooser is dismissed.
            if event.target() == event.current_target() {
                if untrack(stays_open) { event.prevent_default() } else { close_dialog() }
            }
        };
        // Browsers do not let a page refuse a second Escape, except by this attribute.
        let closed_by = move || if stays_open() { "none" } else { "closerequest" };
        view! {
            <dialog node_ref=element class:wide=wide aria-labelledby="dialog-heading" on:cancel=cancel>
                <h2 id="dialog-heading">{title.to_string()}</h2>
                {form.element(content, submit, vec![dismiss])}
            </dialog>
        }
        .attr("closedby", closed_by)
        .into_any()
    }
}

pub fn close_dialog() {
    // Closing it, rather than only removing it, returns the focus to where it came from.
    if let Ok(Some(open)) = document().query_selector("dialog") {
        open.unchecked_into::<web_sys::HtmlDialogElement>().close();
    }
    console().dialog.set(None);
}

pub fn dialog_outlet() -> AnyView {
    let open = console().dialog;
    // Keyed, so that one dialog is never patched into the next.
    let key = |dialog: &Dialog| dialog.title.as_ptr() as usize;
    view! { <For each=move || open.get() key=key children=|dialog| untrack(|| dialog.view()) /> }
        .into_any()
}
