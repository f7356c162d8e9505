//! The filters of a queue's items. Their names in the address are the API's.

use muster_model::items::Status;
use muster_model::search::{ReferenceMatch, Sort};
use strum::VariantArray;

use crate::pages::prelude::*;
use crate::query::Address;

const TIMES: [(&str, &str); 4] = [
    ("created_from", "Created from"),
    ("created_to", "Created to"),
    ("updated_from", "Updated from"),
    ("updated_to", "Updated to"),
];
const PLAIN: [&str; 6] =
    ["min_priority", "max_priority", "reference", "reference_match", "progress", "sort"];

pub fn bar() -> AnyView {
    let address = use_address();
    let statuses = || {
        let each = Status::VARIANTS.iter().map(|status| (status.into(), sentence(status)));
        [("", "All".to_owned())].into_iter().chain(each).collect()
    };
    parts([
        arranged(
            "filters",
            [
                choices("status", statuses),
                search("reference", "Reference"),
                search("search", "Search inside data"),
                button("Filter and sort", move || untrack(|| edit(address))).view(),
            ],
        ),
        applied_filters(&["status", "reference", "search"]),
    ])
}

fn edit(address: Address) {
    let query = address.query.get();
    let tags: Vec<_> = query
        .pairs()
        .iter()
        .filter(|(name, _)| name == "tags")
        .map(|(_, tag)| tag.clone())
        .collect();
    let mut values = values!["tags" => comma_list(&tags)];
    values.extend(PLAIN.map(|name| (name.to_owned(), query.value(name).to_owned())));
    values.extend(
        TIMES.map(|(name, _)| (name.to_owned(), local_text(query.value(name).parse().ok()))),
    );
    Dialog::new("Filter and sort").values(values).content(fields).ask(
        "Apply",
        address,
        |address, form| async move {
            form.optional_number::<i32>("min_priority")?;
            form.optional_number::<i32>("max_priority")?;
            let mut query = address.query.get().without(&["tags"]);
            for tag in form.list("tags") {
                query = query.adding("tags", &tag);
            }
            for name in PLAIN {
                query = query.with(name, form.get(name).trim());
            }
            for (name, _) in TIMES {
                query = query
                    .with(name, &form.time(name)?.map(|at| at.to_rfc3339()).unwrap_or_default());
            }
            go(address.changed(|_| query));
            Ok(())
        },
    );
}

fn fields(form: Form) -> AnyView {
    let sorts = [
        (Sort::PriorityDesc, "Highest priority first"),
        (Sort::PriorityAsc, "Lowest priority first"),
        (Sort::CreatedDesc, "Newest first"),
        (Sort::CreatedAsc, "Oldest first"),
        (Sort::UpdatedDesc, "Last updated first"),
        (Sort::UpdatedAsc, "Longest unchanged first"),
    ];
    let sorts = or_none(
        "As robots take them",
        sorts.map(|(sort, title)| (sort.to_string(), title.to_owned())).into(),
    );
    let matches =
        or_none("Exactly", vec![(ReferenceMatch::Prefix.to_string(), "Its beginning".to_owned())]);
    let times = TIMES.map(|(name, label)| form.field(name, label).time());
    parts([
        form.field("sort", "Order").select(sorts),
        pair([
            form.field("reference", "Reference").text(),
            form.field("reference_match", "Match").select(matches),
        ]),
        pair([
            form.field("tags", "Any of these tags").text(),
            form.field("progress", "Progress note").text(),
        ]),
        pair([
            form.field("min_priority", "Least priority").number(),
            form.field("max_priority", "Greatest priority").number(),
        ]),
        pair(times),
    ])
}
