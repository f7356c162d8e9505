//! The one table. At phone width each row becomes a card.

use std::collections::HashMap;

use leptos::prelude::*;

use super::{Bit, bits, empty_state};

#[derive(Clone, PartialEq)]
pub struct Row {
    /// Tells it from the other rows, from one update to the next.
    pub key: String,
    pub cells: Vec<Vec<Bit>>,
}

/// `row![key; [bit], [bit, bit]]` has two cells.
macro_rules! row {
    ($key:expr; $($cell:expr),* $(,)?) => {
        $crate::ui::Row { key: $key.to_string(), cells: vec![$(Vec::from($cell)),*] }
    };
}
pub(crate) use row;

#[derive(Clone, Copy)]
pub struct Column {
    pub title: &'static str,
    class: &'static str,
}

pub const ACTIONS: Column = Column { title: "Actions", class: "actions" };
pub const SELECTION: Column = Column { title: "Selection", class: "selection" };

pub const fn column(title: &'static str) -> Column {
    Column { title, class: "" }
}

pub const fn numbers(title: &'static str) -> Column {
    Column { title, class: "numbers" }
}

/// For prose, which takes the room that the others leave.
pub const fn wide(title: &'static str) -> Column {
    Column { title, class: "wide" }
}

#[derive(Clone)]
pub struct Table {
    label: &'static str,
    columns: Vec<Column>,
    hidden: Option<Signal<Vec<String>>>,
    empty: (&'static str, &'static str),
    filtered: Option<Signal<bool>>,
}

impl Table {
    pub fn new(label: &'static str, columns: &[Column]) -> Self {
        Self { label, columns: columns.to_vec(), hidden: None, empty: ("None", ""), filtered: None }
    }

    /// What to say in place of no rows: that there are none, and what to do about it.
    pub fn empty(self, title: &'static str, advice: &'static str) -> Self {
        Self { empty: (title, advice), ..self }
    }

    /// Says something else while a filter may be the reason for no rows.
    pub fn filtered(self, filtered: impl Fn() -> bool + Send + Sync + 'static) -> Self {
        Self { filtered: Some(Signal::derive(filtered)), ..self }
    }

    /// The titles of columns to leave out.
    pub fn hiding(self, hidden: Signal<Vec<String>>) -> Self {
        Self { hidden: Some(hidden), ..self }
    }

    pub fn rows(self, rows: impl Fn() -> Vec<Row> + Send + Sync + 'static) -> AnyView {
        self.view(Signal::derive(rows))
    }

    pub fn fixed(self, rows: Vec<Row>) -> AnyView {
        self.view(rows.into())
    }

    fn view(self, rows: Signal<Vec<Row>>) -> AnyView {
        let Self { label, columns, hidden, empty, filtered } = self;
        let (hidden, filtered) = (hidden.unwrap_or_default(), filtered.unwrap_or_default());
        let empty = Memo::new(move |_| {
            if filtered.get() { ("Nothing matches", "Remove a filter to see more.") } else { empty }
        });
        let rows = Memo::new(move |_| {
            let rows = rows.get();
            let keys: Vec<String> = rows.iter().map(|row| row.key.clone()).collect();
            (keys, rows.into_iter().map(|row| (row.key, row.cells)).collect::<HashMap<_, _>>())
        });
        let is_empty = Memo::new(move |_| rows.with(|(keys, _)| keys.is_empty()));
        let is_hidden =
            move |title| move || hidden.with(|hidden| hidden.iter().any(|one| one == title));
        let headings = columns.iter().map(|&Column { title, class }| {
            view! { <th scope="col" class=class hidden=is_hidden(title)><span>{title}</span></th> }
        });
        let headings = headings.collect_view();
        let row = move |key: String| {
            let cells = columns.iter().enumerate().map(|(index, &Column { title, class })| {
                let key = key.clone();
                let content = move || rows.with(|(_, rows)| rows.get(&key)?.get(index).cloned()).unwrap_or_default();
                view! { <td class=class data-title=title hidden=is_hidden(title)><div>{bits(content)}</div></td> }
            });
            view! { <tr>{cells.collect_view()}</tr> }
        };
        view! {
            <div class="table" tabindex="0" role="group" aria-label=label hidden=is_empty>
                <table aria-label=label>
                    <thead><tr>{headings}</tr></thead>
                    <tbody><For each=move || rows.with(|(keys, _)| keys.clone()) key=String::clone children=row /></tbody>
                </table>
            </div>
            {move || is_empty.get().then(|| empty_state(empty.get()))}
        }
        .into_any()
    }
}
