//! Starting a run by hand.

use muster_model::limits::NAME_CHARS;
use muster_model::robots::Inputs;
use muster_model::runs::{LogLevel, NewRun};
use muster_model::{RunId, check};

use crate::pages::launching::{Launch, load_offer};
use crate::pages::prelude::*;

server_functions! { |engine, caller|
    "start_run" fn start_run(run: NewRun) -> RunId { engine.start_run(caller, run).await?.id }
}

pub fn page() -> AnyView {
    needing(Action::Operate, || {
        live(
            |query| load_offer(query.text("robot"), None),
            |offer| {
                let (offer, form) =
                    (offer.get(), Form::new("run", values!["log_level" => LogLevel::default()]));
                let launch = Launch::new(form, &offer, None, &Inputs::new());
                let start = move |form: Form| async move {
                    let missing = ["robot", "host_group"]
                        .map(|name| check::filled(name, &form.get(name), NAME_CHARS).err());
                    form.refuse_any(missing.into_iter().flatten().collect())?;
                    let (host_group, queue) = launch.group_and_queue().await?;
                    let run = NewRun {
                        robot: form.get("robot"),
                        version: launch.version(),
                        host_group,
                        queue,
                        inputs: launch.inputs()?,
                        log_level: form.choice("log_level")?,
                    };
                    go(paths::run(start_run(run).await?));
                    Ok(())
                };
                let fields =
                    arranged("panel", [launch.fields(&offer), launch.optional_queue_field()]);
                let cancel = link("Cancel", paths::to("/runs")).class("button");
                parts([
                    Header::new("Start a run").under("Runs", paths::to("/runs")).view(),
                    arranged("with-aside", [form.view(fields, "Start", vec![cancel], start)]),
                ])
            },
        )
    })
}
