//! An item's attached files.

use muster_model::ItemId;
use muster_model::items::AttachedFile;
use serde::de::IgnoredAny;

use crate::pages::prelude::*;

server_functions! { |engine, caller|
    "remove_file" fn remove_file(id: ItemId, name: String) { engine.remove_file(caller, id, &name, Default::default()).await?; }
}

fn address(id: ItemId, name: &str) -> String {
    paths::api(&format!("/items/{id}/files/{}", paths::segment(name)))
}

pub fn files(id: ItemId, changeable: Signal<bool>, files: Signal<Vec<AttachedFile>>) -> AnyView {
    let row = move |file: &AttachedFile| {
        row![file.name;
            [download(&file.name, address(id, &file.name))], [text(size(file.bytes))], [relative(file.attached_at)],
            [icon_button(icons::LuTrash2, "Remove file", on(&(id, file.name.clone()), remove)).when(changeable.get())],
        ]
    };
    let table = Table::new("Files", &[wide("File"), numbers("Size"), column("Attached"), ACTIONS])
        .empty("No files", "")
        .rows(move || files.get().iter().map(row).collect());
    section_with(
        "Files",
        move || vec![button("Attach file", on(&id, attach)).when(changeable.get())],
        table,
    )
}

fn attach(id: ItemId) {
    let fields = |form: Form| {
        parts([
            form.field("file", "File").hint("It replaces a file of the same name.").file(""),
            form.progress(),
        ])
    };
    Dialog::new("Attach a file").content(fields).ask("Attach", id, |id, form| async move {
        let file = form.file("file")?;
        form.upload::<IgnoredAny>("PUT", &address(id, &file.name()), &file).await.map(drop)
    });
}

fn remove((id, name): (ItemId, String)) {
    Dialog::new(format!("Remove “{name}”?")).says("It cannot be recovered.").dangerous().ask(
        "Remove",
        (id, name),
        |(id, name), _| remove_file(id, name),
    );
}
