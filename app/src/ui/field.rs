//! A form's fields. Each has a label, perhaps a hint, and room for its error.

use leptos::prelude::*;
use muster_model::durations;
use strum::VariantArray;

use super::form::{field_of, repeat_of};
use super::{Form, arranged, parse_duration, parts, sentence};

/// Values and their titles.
pub type Options = Vec<(String, String)>;

#[derive(Clone)]
pub(super) struct Choices {
    pub options: Options,
    /// Several may be chosen, and the field's value has one on each line.
    pub are_ticks: bool,
}

/// One for each variant of an enum of words.
pub fn variants<T: VariantArray + ToString>() -> Options {
    T::VARIANTS.iter().map(|variant| (variant.to_string(), sentence(variant.to_string()))).collect()
}

/// Names that stand for themselves.
pub fn named(names: impl IntoIterator<Item = String>) -> Options {
    names.into_iter().map(|name| (name.clone(), name)).collect()
}

/// The same, after an option for none.
pub fn or_none(title: &str, options: Options) -> Options {
    [(String::new(), title.to_owned())].into_iter().chain(options).collect()
}

#[derive(Clone, Copy)]
pub struct Field {
    form: Form,
    /// As the engine's errors name it.
    name: StoredValue<String>,
    label: StoredValue<String>,
    hint: StoredValue<String>,
    disabled: Signal<bool>,
}

impl Form {
    pub fn field(self, name: &str, label: &str) -> Field {
        self.labels.write_value().insert(name.to_owned(), label.to_owned());
        let (name, label) = (StoredValue::new(name.to_owned()), StoredValue::new(label.to_owned()));
        Field { form: self, name, label, hint: StoredValue::default(), disabled: false.into() }
    }
}

impl Field {
    pub fn hint(self, hint: &str) -> Self {
        self.hint.set_value(hint.to_owned());
        self
    }

    pub fn disabled(self, disabled: impl Fn() -> bool + Send + Sync + 'static) -> Self {
        Self { disabled: Signal::derive(disabled), ..self }
    }

    pub fn text(self) -> AnyView {
        self.around(self.input("text".into(), "off"))
    }

    pub fn number(self) -> AnyView {
        self.around(self.input("number".into(), "off"))
    }

    pub fn time(self) -> AnyView {
        self.around(self.input("datetime-local".into(), "off"))
    }

    /// For [`Form::duration_ms`]. It shows how the text was read, since "1 m" may mean a month.
    pub fn duration(self) -> AnyView {
        let value = self.value();
        let reading = move || value.with(|text| parse_duration(text)).map(durations::in_words);
        let reading = view! { <output class="muted" for=self.id()>{reading}</output> };
        self.around(arranged(
            "with-addition",
            [self.input("text".into(), "off"), reading.into_any()],
        ))
    }

    /// `purpose` tells a password manager what it is.
    pub fn password(self, purpose: &'static str) -> AnyView {
        let is_shown = RwSignal::new(false);
        let kind = Signal::derive(move || if is_shown.get() { "text" } else { "password" });
        let toggle = view! {
            <button type="button" class="button" aria-controls=self.id() on:click=move |_| is_shown.update(|it| *it = !*it)>
                {move || if is_shown.get() { "Hide" } else { "Show" }}
            </button>
        };
        self.around(arranged("with-addition", [self.input(kind, purpose), toggle.into_any()]))
    }

    /// A password and its repetition, which [`Form::repeated`] reads.
    pub fn new_password(self) -> AnyView {
        let again = self.form.field(&repeat_of(&self.name.read_value()), "Repeat it");
        let again = Self { disabled: self.disabled, ..again };
        parts([self, again].map(|field| field.password("new-password")))
    }

    fn input(self, kind: Signal<&'static str>, purpose: &'static str) -> AnyView {
        let value = self.value();
        view! {
            <input
                id=self.id() type=kind autocomplete=purpose spellcheck=(purpose != "off").then_some("false") disabled=self.disabled
                step=(kind.get_untracked() == "datetime-local").then_some("1")
                aria-describedby=self.id() + "-note" aria-invalid=move || self.invalid()
                value=value.get_untracked() prop:value=value on:input=move |event| self.set(event_target_value(&event))
            />
        }
        .into_any()
    }

    /// The text is only ever set as a property: the server would not escape it as a child.
    pub fn area(self) -> AnyView {
        let area = view! {
            <textarea
                id=self.id() rows="7" spellcheck="false"
                aria-describedby=self.id() + "-note" aria-invalid=move || self.invalid()
                prop:value=self.value() on:input=move |event| self.set(event_target_value(&event))
            ></textarea>
        };
        self.around(area.into_any())
    }

    pub fn select(self, mut options: Options) -> AnyView {
        self.offer(&options, false);
        let value = self.value();
        // What is set must show as set, even if the viewer could not have chosen it.
        let first = value.get_untracked();
        if !first.is_empty() && options.iter().all(|(own, _)| *own != first) {
            options.push((first.clone(), first));
        }
        let option = move |(own, title): (String, String)| {
            let chosen = {
                let own = own.clone();
                move || value.with(|value| *value == own)
            };
            view! { <option value=own selected=untrack(&chosen) prop:selected=chosen>{title}</option> }
        };
        let select = view! {
            <select
                id=self.id() disabled=self.disabled
                aria-describedby=self.id() + "-note" aria-invalid=move || self.invalid()
                on:change=move |event| self.set(event_target_value(&event))
            >
                {options.into_iter().map(option).collect_view()}
            </select>
        };
        self.around(select.into_any())
    }

    /// A select that is built anew when its options change.
    pub fn changing_select(self, options: impl Fn() -> Options + Send + Sync + 'static) -> AnyView {
        let select = move |options| untrack(|| self.select(options));
        view! { <For each=move || [options()] key=Options::clone children=select /> }.into_any()
    }

    pub fn check(self) -> AnyView {
        let value = self.value();
        let ticked = Signal::derive(move || value.get() == "true");
        let tick = tick_box(
            self.label.get_value(),
            ticked,
            self.disabled,
            Callback::new(move |on: bool| self.set(on.to_string())),
        );
        view! { <div class="field">{tick}{self.note()}</div> }.into_any()
    }

    /// Any number of the options, which [`Form::ticked`] reads.
    pub fn checks(self, options: Options) -> AnyView {
        self.offer(&options, true);
        let value = self.value();
        let none =
            options.is_empty().then(|| super::paragraph("muted", "There is nobody to choose yet."));
        let option = move |(own, title): (String, String)| {
            let own = StoredValue::new(own);
            let toggle = move |on: bool| {
                let (own, before) = (own.get_value(), value.get_untracked());
                let others = before.lines().filter(|one| *one != own);
                self.set(others.chain(on.then_some(own.as_str())).collect::<Vec<_>>().join("\n"));
            };
            let ticked =
                Signal::derive(move || value.get().lines().any(|one| one == own.get_value()));
            tick_box(title, ticked, self.disabled, Callback::new(toggle))
        };
        self.group(arranged("checks", options.into_iter().map(option).chain(none)))
    }

    /// For several controls under one label.
    pub fn group(self, controls: AnyView) -> AnyView {
        view! {
            <fieldset class="field" id=self.id() tabindex="-1"><legend>{self.label.get_value()}</legend>{controls}{self.note()}</fieldset>
        }
        .into_any()
    }

    pub(super) fn around(self, control: AnyView) -> AnyView {
        view! { <div class="field"><label for=self.id()>{self.label.get_value()}</label>{control}{self.note()}</div> }.into_any()
    }

    pub(super) fn id(self) -> String {
        self.form.id(&self.name.read_value())
    }

    fn offer(self, options: &Options, are_ticks: bool) {
        let (name, mut all) = (self.name.get_value(), self.form.choices.write_value());
        // A conflict may have to name a value that is no longer offered.
        let mut earlier = all.remove(&name).map(|choices| choices.options).unwrap_or_default();
        earlier.retain(|(value, _)| options.iter().all(|(own, _)| own != value));
        all.insert(name, Choices { options: [options.clone(), earlier].concat(), are_ticks });
    }

    fn note(self) -> AnyView {
        let text = move || self.error().unwrap_or_else(|| self.hint.get_value());
        view! {
            <p id=self.id() + "-note" class="note" class:error=move || self.error().is_some() aria-live="polite"
                hidden=move || self.hint.read_value().is_empty() && self.error().is_none()>{text}</p>
        }
        .into_any()
    }

    fn error(self) -> Option<String> {
        self.form
            .errors
            .get()
            .into_iter()
            .find(|error| field_of(error) == Some(&self.name.read_value()))
            .map(|error| error.detail)
    }

    fn invalid(self) -> Option<&'static str> {
        self.error().map(|_| "true")
    }

    fn value(self) -> Memo<String> {
        Memo::new(move |_| self.form.get(&self.name.read_value()))
    }

    pub(super) fn set(self, value: String) {
        self.form.set(&self.name.get_value(), value);
    }
}

pub fn tick_box(
    label: String,
    ticked: Signal<bool>,
    disabled: Signal<bool>,
    toggle: Callback<bool>,
) -> AnyView {
    view! {
        <label class="tick">
            <input type="checkbox" disabled=disabled checked=ticked.get_untracked() prop:checked=ticked
                on:change=move |event| toggle.run(event_target_checked(&event)) />
            {label}
        </label>
    }
    .into_any()
}
