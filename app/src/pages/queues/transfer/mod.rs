//! Importing a file, with a preview, and exporting what the filters match.

mod import;
mod options;
mod preview;

pub use import::import;

use crate::pages::prelude::*;

fn address(queue: &str, action: &str, query: &Query) -> String {
    query.on(&paths::api(&format!("/queues/{}/{action}", paths::segment(queue))))
}

pub fn export_menu(queue: String, filters: Signal<Query>) -> AnyView {
    let is_busy = RwSignal::new(false);
    let export = move |(format, title): (&'static str, &'static str)| {
        let queue = queue.clone();
        button(title, move || {
            let url = address(&queue, "export", &filters.get_untracked().with("format", format));
            let name = format!("{queue}.{format}");
            is_busy.set(true);
            act(async move {
                let saved = save_as(&url, &name).await;
                is_busy.try_set(false);
                saved
            });
        })
    };
    let choices = move || match is_busy.get() {
        true => vec![muted("The file is being written…")],
        false => [("csv", "CSV"), ("xlsx", "Excel"), ("jsonl", "JSON Lines")].map(&export).into(),
    };
    menu("Export", parts([paragraph("", "All items that match"), bits(choices)]))
}
