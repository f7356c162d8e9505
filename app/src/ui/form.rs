//! What was typed into a form, and what came of sending it. Typed values survive a refusal.

use std::collections::{BTreeMap, BTreeSet};
use std::str::FromStr;

use futures::future::LocalBoxFuture;
use leptos::prelude::*;
use leptos::task::spawn_local;
use muster_model::{DateTime, Error, Json, Result};
use wasm_bindgen::JsCast;

use super::{Bit, alert, arranged, parse_duration, parse_local};
use crate::calls::{Failure, Outcome};
use crate::console::console;

pub type Values = BTreeMap<String, String>;

/// `values!["name" => queue.name]`: a form's first values.
macro_rules! values {
    ($($name:expr => $value:expr),* $(,)?) => {
        $crate::ui::Values::from([$(($name.to_owned(), $value.to_string())),*])
    };
}
pub(crate) use values;

#[derive(Clone, Copy)]
pub struct Form {
    /// Starts the ids of its fields.
    pub(super) scope: &'static str,
    first: RwSignal<Values>,
    values: RwSignal<Values>,
    /// The fields on show. An error about any other is shown for the whole form.
    pub(super) fields: StoredValue<BTreeSet<String>>,
    pub(super) errors: RwSignal<Vec<Error>>,
    busy: RwSignal<bool>,
}

impl Form {
    pub fn new(scope: &'static str, values: Values) -> Self {
        Self {
            scope,
            first: RwSignal::new(values.clone()),
            values: RwSignal::new(values),
            fields: StoredValue::default(),
            errors: RwSignal::default(),
            busy: RwSignal::new(false),
        }
    }

    pub fn get(self, name: &str) -> String {
        self.values.try_with(|values| values.get(name).cloned()).flatten().unwrap_or_default()
    }

    pub fn set(self, name: &str, value: impl ToString) {
        self.values.try_update(|values| values.insert(name.to_owned(), value.to_string()));
        self.forgive(name);
    }

    /// Takes back the error about a field.
    pub fn forgive(self, name: &str) {
        self.errors.try_update(|errors| errors.retain(|error| field_of(error) != Some(name)));
    }

    /// Shows all the problems at once, and fails with the first.
    pub fn refuse_any(self, problems: Vec<Error>) -> Result<()> {
        let first = problems.first().cloned();
        self.errors.set(problems);
        first.map_or(Ok(()), Err)
    }

    /// Adds to the first values, which are no edit.
    pub fn start_with(self, values: Values) {
        self.first.update(|first| first.extend(values.clone()));
        self.values.update(|present| present.extend(values));
    }

    pub fn is_edited(self) -> bool {
        let filled = |values: &Values| {
            values.clone().into_iter().filter(|(_, value)| !value.is_empty()).collect::<Values>()
        };
        self.values.with(filled) != self.first.with(filled)
    }

    pub fn has_edited(self, name: &str) -> bool {
        self.first.with(|first| first.get(name).cloned().unwrap_or_default()) != self.get(name)
    }

    pub fn flag(self, name: &str) -> bool {
        self.get(name) == "true"
    }

    /// None if nothing was typed.
    pub fn optional(self, name: &str) -> Option<String> {
        Some(self.get(name).trim().to_owned()).filter(|text| !text.is_empty())
    }

    /// What was typed between commas, as [`comma_list`] writes it.
    pub fn list(self, name: &str) -> Vec<String> {
        // A field of one line cannot hold a line break, so one can stand in for an escaped comma.
        let typed = self.get(name).replace("\\,", "\n");
        typed
            .split(',')
            .map(|one| one.replace('\n', ",").trim().to_owned())
            .filter(|one| !one.is_empty())
            .collect()
    }

    /// The values of the ticked boxes.
    pub fn ticked(self, name: &str) -> Vec<String> {
        self.get(name).lines().map(str::to_owned).collect()
    }

    pub fn number<T: FromStr>(self, name: &str) -> Result<T> {
        self.get(name).trim().parse().map_err(|_| Error::invalid(name, "Enter a whole number."))
    }

    pub fn optional_number<T: FromStr>(self, name: &str) -> Result<Option<T>> {
        self.optional(name).map(|_| self.number(name)).transpose()
    }

    pub fn choice<T: FromStr>(self, name: &str) -> Result<T> {
        self.get(name).parse().map_err(|_| Error::invalid(name, "Choose one."))
    }

    pub fn duration_ms(self, name: &str) -> Result<Option<i64>> {
        let unreadable =
            || Error::invalid(name, "Write a time with its unit, such as 30 s, 5 min, 2 h or 7 d.");
        self.optional(name).map(|text| parse_duration(&text).ok_or_else(unreadable)).transpose()
    }

    pub fn time(self, name: &str) -> Result<Option<DateTime>> {
        let unreadable = || Error::invalid(name, "Enter a date and a time.");
        self.optional(name).map(|text| parse_local(&text).ok_or_else(unreadable)).transpose()
    }

    pub fn json(self, name: &str) -> Result<Option<Json>> {
        let unreadable = |cause| Error::invalid(name, format!("This is not valid JSON: {cause}."));
        self.optional(name).map(|text| Json::parse(text).map_err(unreadable)).transpose()
    }

    /// The form itself, with a button that calls `send`. `others` are the buttons beside that.
    pub fn view<F: Future<Output = Outcome> + 'static>(
        self,
        fields: AnyView,
        submit: &'static str,
        others: Vec<Bit>,
        send: impl Fn(Self) -> F + Send + Sync + 'static,
    ) -> AnyView {
        let submit = Some((submit.to_owned(), "button primary"));
        self.element(fields, submit, others, Box::new(move || Box::pin(send(self))))
    }

    /// `submit` is the label and the class of its button.
    pub(super) fn element(
        self,
        fields: AnyView,
        submit: Option<(String, &'static str)>,
        others: Vec<Bit>,
        send: Box<dyn Fn() -> LocalBoxFuture<'static, Outcome> + Send + Sync>,
    ) -> AnyView {
        let on_submit = move |event: leptos::ev::SubmitEvent| {
            event.prevent_default();
            if !self.busy.get_untracked() {
                self.busy.set(true);
                self.errors.set(Vec::new());
                spawn_local(self.finish(send()));
            }
        };
        let general = Signal::derive(move || {
            let is_shown = |name: &str| self.fields.with_value(|fields| fields.contains(name));
            let errors = self.errors.read();
            errors
                .iter()
                .find(|error| !field_of(error).is_some_and(is_shown))
                .map(|error| error.detail.clone())
        });
        // The browser checks the form too, since only it can see a date that is half typed.
        // Before hydration the browser would send the form by itself, to nowhere.
        let submit = submit.map(|(label, class)| {
            view! {
                <button class=class disabled=move || !console().hydrated.get() aria-busy=move || self.busy.get().to_string()>{label}</button>
            }
            .into_any()
        });
        let buttons = arranged("buttons", others.into_iter().map(Bit::view).chain(submit));
        view! {
            <form class="form" class:edited=move || self.is_edited() method="post" on:submit=on_submit>
                {fields}{alert(general)}{buttons}
            </form>
        }
        .into_any()
    }

    async fn finish(self, sending: LocalBoxFuture<'static, Outcome>) {
        // Reading the fields here subscribes to nothing, and Leptos would warn of that.
        let outcome = leptos::reactive::diagnostics::SpecialNonReactiveFuture::new(sending).await;
        self.busy.try_set(false);
        console().changed.notify();
        let Err(Failure(error)) = outcome else { return };
        let field = field_of(&error).and_then(|name| document().get_element_by_id(&self.id(name)));
        if let Some(field) = field {
            let _ = field.unchecked_into::<web_sys::HtmlElement>().focus();
        }
        // The form may be gone by now, and the refusal must still be seen.
        if self.errors.try_update(|errors| errors.push(error.clone())).is_none() {
            super::complain(error.detail);
        }
    }

    pub(super) fn id(self, name: &str) -> String {
        format!("{}-{}", self.scope, crate::paths::segment(name))
    }
}

pub(super) fn field_of(error: &Error) -> Option<&str> {
    error.field.as_deref()
}

/// A comma inside a value is written after a backslash.
pub fn comma_list(values: &[String]) -> String {
    values.iter().map(|value| value.replace(',', "\\,")).collect::<Vec<_>>().join(", ")
}
