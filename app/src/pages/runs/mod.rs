//! Runs: their list, each one's page with its log, and starting one by hand.

mod page;
mod start;

use muster_model::RunId;
use muster_model::runs::{Cause, Run, RunState};

pub use page::page;
pub use start::page as start_page;

use super::prelude::*;

server_functions! { |engine, caller|
    "runs" fn runs(query: Query) -> Page<Run> {
        let states: &[&str] = match query.value("show") {
            "active" => &["pending", "running"],
            "failed" => &["failed", "timed_out", "lost"],
            "succeeded" => &["succeeded"],
            "stopped" => &["stopped"],
            _ => &[],
        };
        let query = states.iter().fold(query.without(&["show"]), |query, state| query.adding("state", state));
        engine.runs(caller, &query.screenful().request()?).await?
    }
    "stop_run" fn stop_run(id: RunId, kill: bool) { engine.stop_run(caller, id, muster_model::runs::StopRun { kill }).await?; }
}

pub fn list() -> AnyView {
    live(runs, |data| {
        let address = use_address();
        let shows = || {
            let rest =
                ["active", "failed", "succeeded", "stopped"].map(|show| (show, sentence(show)));
            [("", "All".to_owned())].into_iter().chain(rest).collect()
        };
        parts([
            Header::new("Runs").actions(|| vec![start_button("")]).view(),
            arranged("filters", [choices("show", shows), applied_filters(&["show"])]),
            empty_table()
                .empty("No runs yet", "Launch conditions and schedules start them, and operators can start one by hand.")
                .filtered(move || address.is_filtered())
                .rows(move || data.read().items.iter().map(row).collect()),
            pager(move || data.read().next.clone()),
        ])
    })
}

/// The few that a card shows.
#[cfg(feature = "ssr")]
pub fn recent() -> muster_model::runs::RunQuery {
    muster_model::runs::RunQuery { limit: Some(10), ..Default::default() }
}

/// `filter` is the query that lists all of them.
pub fn recent_section(
    filter: String,
    runs: impl Fn() -> Vec<Run> + Send + Sync + 'static,
) -> AnyView {
    let table =
        empty_table().empty("No runs yet", "").rows(move || runs().iter().map(row).collect());
    section_with(
        "Recent runs",
        move || vec![link("All runs", paths::to("/runs?") + &filter)],
        table,
    )
}

/// With a `robot`, the form starts with that one chosen.
pub fn start_button(robot: &str) -> Bit {
    link("Start a run", Query::default().adding("robot", robot).on(&paths::to("/runs/new")))
        .primary()
        .when(may(Action::Operate))
}

fn empty_table() -> Table {
    Table::new(
        "Runs",
        &[
            column("Run"),
            column("State"),
            column("Account"),
            wide("Cause"),
            column("Created"),
            numbers("Took"),
            ACTIONS,
        ],
    )
}

fn row(run: &Run) -> Row {
    let reason = run.reason.as_ref().filter(|_| run.state != RunState::Succeeded);
    row![run.id;
        [link(title(run), paths::run(run.id)).strong()],
        [progress_badge(run)],
        [account(run)],
        [stack([text(&run.cause), reason.map_or(Bit::Nothing, |reason| text(reason).class("gist"))])],
        [relative(run.created_at)],
        [took(run)],
        [stop_button(run)],
    ]
}

fn title(run: &Run) -> String {
    format!("{} #{}", run.name, run.id)
}

pub fn state_badge(state: RunState) -> Bit {
    let tone = match state {
        RunState::Pending => Tone::Warning,
        RunState::Running => Tone::Busy,
        RunState::Succeeded => Tone::Good,
        RunState::Stopped => Tone::Plain,
        RunState::Failed | RunState::TimedOut | RunState::Lost => Tone::Bad,
    };
    badge(tone, sentence(state))
}

fn progress_badge(run: &Run) -> Bit {
    if run.stopping && run.state.is_active() {
        badge(Tone::Warning, "Stopping")
    } else {
        state_badge(run.state)
    }
}

fn account(run: &Run) -> Bit {
    match (&run.account, run.account_id, &run.cause) {
        (Some(name), Some(id), _) => link(name, paths::account(id)),
        (_, _, Cause::External { .. }) => muted("External"),
        (name, ..) => or_dash(name.as_ref().map(text)),
    }
}

fn took(run: &Run) -> Bit {
    or_dash(run.started_at.map(|start| {
        run.ended_at.map_or(age(start), |end| text(roughly((end - start).num_milliseconds())))
    }))
}

fn stop_button(run: &Run) -> Bit {
    let label = if run.stopping { "Kill" } else { "Stop" };
    button(label, on(run, stop)).when(run.state.is_active() && !run.killing && may(Action::Operate))
}

fn stop(run: Run) {
    const KILLING: &str = "Its processes end at once, and the outcome of an item that it is working on will be unknown.";
    let dialog = match run.stopping {
        true => Dialog::new(format!("Kill {}?", title(&run))).says(KILLING),
        false => Dialog::new(format!("Stop {}?", title(&run)))
            .says("It gets no more items, and time to finish the one in hand. After that it is killed.")
            .content(|form| form.field("kill", "Kill it now").hint(KILLING).check()),
    };
    let label = if run.stopping { "Kill run" } else { "Stop run" };
    dialog
        .dangerous()
        .ask(label, run, |run, form| stop_run(run.id, run.stopping || form.flag("kill")));
}
