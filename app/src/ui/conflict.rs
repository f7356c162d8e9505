//! An edit that met someone else's: who changed what, and the choice to merge or to save over it.

use std::sync::Arc;

use futures::future::LocalBoxFuture;
use leptos::prelude::*;
use muster_model::{Error, Json};

use super::field::Choices;
use super::{Bit, Form, Table, Values, arranged, button, column, muted, row, sentence, text};
use crate::calls::Outcome;

/// Fetches the stored values of a form's fields, and their revision.
pub(super) type Reload =
    Arc<dyn Fn() -> LocalBoxFuture<'static, Outcome<(Values, i64)>> + Send + Sync>;

pub(super) fn reloading<F: Future<Output = Outcome<(Values, i64)>> + 'static>(
    reload: impl Fn() -> F + Send + Sync + 'static,
) -> Reload {
    Arc::new(move || Box::pin(reload()))
}

#[derive(Clone, Copy, Default)]
pub(super) struct Revision {
    /// The one that the form's first values are from.
    edited: StoredValue<Option<(i64, Reload)>>,
    conflict: RwSignal<Option<Conflict>>,
}

#[derive(Clone)]
struct Conflict {
    editor: String,
    stored: Values,
    revision: i64,
}

impl Form {
    /// Makes it the form of something stored, which others may change while it is open.
    pub fn revised<F: Future<Output = Outcome<(Values, i64)>> + 'static>(
        self,
        revision: i64,
        reload: impl Fn() -> F + Send + Sync + 'static,
    ) -> Self {
        self.revised_by((revision, reloading(reload)))
    }

    pub(super) fn revised_by(self, edited: (i64, Reload)) -> Self {
        self.revision.edited.set_value(Some(edited));
        self
    }

    /// The one to send with the change.
    pub fn revision(self) -> Option<i64> {
        Some(self.revision.edited.try_get_value()??.0)
    }

    async fn reload(self) -> Option<(Values, i64)> {
        let (_, reload) = self.revision.edited.try_get_value()??;
        reload().await.ok().filter(|_| !self.busy.is_disposed())
    }

    /// After a save, so that the next one does not conflict with it.
    pub(super) async fn catch_up(self) {
        self.revision.conflict.set(None);
        if let Some((stored, revision)) = self.reload().await {
            self.merge(stored, revision);
        }
    }

    /// Returns false for any other error, and for a conflict that it cannot look into.
    pub(super) async fn explains_conflict(self, error: &Error) -> bool {
        if error.field.as_deref() != Some("revision") {
            return false;
        }
        let Some((stored, revision)) = self.reload().await else { return false };
        let editor = match (&error.owner, &error.owner_login) {
            (Some(editor), Some(login)) if editor.name != *login => format!("{editor} ({login})"),
            (Some(editor), _) => editor.to_string(),
            (None, _) => "Someone else".to_owned(),
        };
        self.revision.conflict.set(Some(Conflict { editor, stored, revision }));
        true
    }

    /// Takes their changes to all that the person has left alone: fields, ticks, and keys of JSON.
    fn merge(self, stored: Values, revision: i64) {
        let (first, choices) = (self.first.get(), self.choices.get_value());
        for (name, theirs) in &stored {
            let (before, mine) = (first.get(name).map_or("", String::as_str), self.get(name));
            let merged = match choices.get(name) {
                _ if mine == before => theirs.clone(),
                _ if theirs == before => mine,
                Some(Choices { are_ticks: true, .. }) => merge_ticks(before, theirs, &mine),
                _ => Json::merge(before, theirs, &mine).unwrap_or(mine),
            };
            self.set(name, merged);
        }
        self.rebase(stored, revision);
    }

    fn rebase(self, stored: Values, revision: i64) {
        self.first.update(|first| first.extend(stored));
        self.revision
            .edited
            .update_value(|edited| edited.iter_mut().for_each(|edited| edited.0 = revision));
        self.revision.conflict.set(None);
    }

    pub(super) fn conflict_view(self, save: Callback<()>) -> AnyView {
        let choice = move |conflict: Conflict| untrack(|| self.choice_about(conflict, save));
        (move || self.revision.conflict.get().map(choice)).into_any()
    }

    fn choice_about(self, conflict: Conflict, save: Callback<()>) -> AnyView {
        let Conflict { editor, stored, revision } = conflict;
        let (first, labels) = (self.first.get(), self.labels.get_value());
        let choices = self.choices.get_value();
        let changes = Vec::from_iter(stored.iter().filter_map(|(name, theirs)| {
            let shown = |value: &str| in_words(value, choices.get(name));
            let before = first.get(name).map_or("", String::as_str);
            let label = labels.get(name).cloned().unwrap_or_else(|| sentence(name));
            let mine =
                if self.has_edited(name) { shown(&self.get(name)) } else { muted("No change") };
            (before != theirs)
                .then(|| row![name; [text(label)], [shown(before)], [shown(theirs)], [mine]])
        }));
        let are_shown = !changes.is_empty();
        let table =
            Table::new("Their changes", &["Field", "Before", "Theirs", "Yours"].map(column));
        let table = are_shown.then(|| table.fixed(changes));
        let advice = match are_shown {
            true => {
                "Merge puts their changes into this form, for you to check and save. Where you both changed a value, it keeps yours. Save over it undoes theirs."
            }
            false => {
                "This form cannot show their change, as with a secret's value. Save over it stores what you entered, and keeps the rest of theirs."
            }
        };
        let stored = StoredValue::new(stored);
        let merge = button("Merge", move || untrack(|| self.merge(stored.get_value(), revision)));
        let save_over = button("Save over it", move || {
            self.rebase(stored.get_value(), revision);
            save.run(());
        });
        // In a tall dialog its buttons would be out of sight.
        let element = NodeRef::<leptos::html::Div>::new();
        element.on_load(|element| element.scroll_into_view_with_bool(false));
        view! {
            <div class="conflict" node_ref=element>
                <p class="alert" role="alert">{format!("Not saved: {editor} changed this while you were editing it.")}</p>
                {table}
                <p class="note">{advice}</p>
                {arranged("buttons", [merge.when(are_shown).view(), save_over.view()])}
            </div>
        }
        .into_any()
    }
}

fn merge_ticks(before: &str, theirs: &str, mine: &str) -> String {
    let has = |ticks: &str, tick: &str| ticks.lines().any(|one| one == tick);
    let kept = theirs.lines().filter(|tick| has(mine, tick) || !has(before, tick));
    let added = mine.lines().filter(|tick| !has(before, tick) && !has(theirs, tick));
    Vec::from_iter(kept.chain(added)).join("\n")
}

/// As the field itself shows it.
fn in_words(value: &str, choices: Option<&Choices>) -> Bit {
    match (value, choices) {
        ("" | "{}", _) => muted("Empty"),
        (_, Some(Choices { options, .. })) => {
            let title = |one: &str| {
                let option = options.iter().find(|(own, _)| own == one);
                option.map_or(one.to_owned(), |(_, title)| title.clone())
            };
            text(Vec::from_iter(value.lines().map(title)).join(", "))
        }
        ("true", _) => text("Yes"),
        ("false", _) => text("No"),
        _ => text(value),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_merge_does_not_bring_back_a_tick_that_either_side_removed() {
        assert_eq!(super::merge_ticks("a\nb\nc", "a\nc\nd", "a\nb\ne"), "a\nd\ne");
    }
}
