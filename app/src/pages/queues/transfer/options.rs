//! The options that settle what a file leaves open, and the choice of a column for each field.

use muster_model::transfer::{DateOrder, ItemField, NO_COLUMN, with_option_names};
use strum::VariantArray;

use crate::pages::prelude::*;

/// Each as the API names it, with its label.
pub const OPTIONS: [(&str, &str); 8] = [
    ("sheet", "Worksheet"),
    ("hidden_rows", "Hidden rows"),
    ("doubtful_rows", "Totals and notes"),
    ("header_row", "Header row"),
    ("separator", "Separator"),
    ("encoding", "Encoding"),
    ("date_order", "Dates like 01/02"),
    ("decimal", "Decimal mark"),
];
const ENCODINGS: [(&str, &str); 6] = [
    ("windows-1252", "Western European"),
    ("windows-1250", "Central European"),
    ("windows-1251", "Cyrillic"),
    ("shift_jis", "Japanese"),
    ("gb18030", "Chinese"),
    ("euc-kr", "Korean"),
];

pub fn field_title(field: ItemField) -> String {
    if field == ItemField::MaxAttempts { "Attempts".to_owned() } else { sentence(field) }
}

pub fn field_of_option(option: &str) -> Option<ItemField> {
    ItemField::VARIANTS.iter().copied().find(|field| field.option() == option)
}

fn label(option: &str) -> Option<String> {
    let own =
        OPTIONS.iter().find(|(name, _)| *name == option).map(|(_, label)| (*label).to_owned());
    own.or_else(|| Some(format!("{} column", field_title(field_of_option(option)?))))
}

/// With the labels of this form in place of the API's names.
pub fn in_words(message: &str) -> String {
    with_option_names(message, |option| Some(format!("“{}”", label(option)?)))
}

/// All that was chosen, as the API takes it.
pub fn query(form: Form) -> Query {
    let names = OPTIONS.iter().map(|(name, _)| (*name).to_owned());
    let names = names.chain(ItemField::VARIANTS.iter().map(|field| field.option()));
    names.fold(Query::default(), |query, name| query.adding(&name, form.get(&name).trim()))
}

/// Each is shown once the file `needs` it, or when the person asks for all.
pub fn fields(form: Form, needs: RwSignal<Vec<&'static str>>) -> AnyView {
    let option = move |(name, label): (&'static str, &'static str)| {
        only_if(
            move || needs.read().contains(&name),
            move || control(form.field(name, label), name),
        )
    };
    let show_all = move || needs.set(OPTIONS.map(|(name, _)| name).into());
    parts([
        arranged("pair narrow", OPTIONS.map(option)),
        only_if(
            move || needs.read().len() < OPTIONS.len(),
            move || toolbar(move || vec![button("More options", show_all)]),
        ),
    ])
}

fn control(field: Field, name: &str) -> AnyView {
    let words = |words: &[&str]| {
        Vec::from_iter(words.iter().map(|&word| (word.to_owned(), sentence(word))))
    };
    let told = "Tell from the file";
    match name {
        "sheet" => field.hint("If there are several.").text(),
        "header_row" => field.hint("If it is not found.").number(),
        "hidden_rows" | "doubtful_rows" => field.select(or_none("Ask", words(&["skip", "import"]))),
        "separator" => {
            field.select(or_none(told, words(&["comma", "semicolon", "tab", "pipe", "none"])))
        }
        "date_order" => field.select(or_none(told, variants::<DateOrder>())),
        "decimal" => field.select(or_none(told, words(&["point", "comma"]))),
        _ => {
            let encodings =
                ENCODINGS.map(|(name, script)| (name.to_owned(), format!("{script} ({name})")));
            field.select(or_none("Unicode", encodings.into()))
        }
    }
}

/// A choice among the file's `columns` for each field.
pub fn mapping(form: Form, columns: Vec<String>) -> AnyView {
    let choice = |&field: &ItemField| {
        let (name, title) = (field.option(), field_title(field));
        let by_name = columns.iter().find(|column| column.eq_ignore_ascii_case(&title));
        let by_name = by_name.filter(|_| field != ItemField::MaxAttempts);
        let usual =
            by_name.map_or("Automatic".to_owned(), |column| format!("Automatic ({column})"));
        let others = columns.iter().filter(|&column| Some(column) != by_name).cloned();
        let choices = [(NO_COLUMN.to_owned(), "None".to_owned())].into_iter().chain(named(others));
        form.field(&name, &label(&name).unwrap_or_default())
            .select(or_none(&usual, choices.collect()))
    };
    arranged("pair narrow", ItemField::VARIANTS.iter().map(choice))
}
