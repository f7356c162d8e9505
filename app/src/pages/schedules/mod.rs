//! Schedules: their tab of Launch conditions, and their cards.

mod editor;

use muster_model::ScheduleId;
use muster_model::schedules::{Firing, LatePolicy, Schedule, ScheduleChange};

pub use editor::{create_page, edit_page};

use super::launching::{inputs_fact, launch_tabs, robot_label, version_text};
use super::prelude::*;
use super::runs;

const LIST: &str = "/launch-conditions/schedules";
const ON_MISSED: &str = "If no server was running";
const ON_OVERLAP: &str = "If the last run is still active";

server_functions! { |engine, caller|
    "schedules" fn schedules(query: Query) -> Page<Schedule> { engine.schedules(caller, &query.paging()).await? }
    "schedule" fn load_schedule(id: ScheduleId, query: Query) -> (Schedule, Page<Firing>) {
        (engine.schedule(caller, id).await?, engine.schedule_firings(caller, id, &query.paging()).await?)
    }
    "change_schedule" fn change_schedule(id: ScheduleId, change: ScheduleChange) { engine.change_schedule(caller, id, change).await?; }
    "delete_schedule" fn delete_schedule(id: ScheduleId) { engine.delete_schedule(caller, id).await? }
}

pub fn list() -> AnyView {
    live(schedules, |data| {
        let row = |schedule: &Schedule| {
            let settings = &schedule.settings;
            row![schedule.id;
                [link(&settings.name, paths::schedule(schedule.id)).strong()],
                [stack([code(&settings.cron), text(&settings.time_zone).class("note")])],
                [robot_label(&settings.robot, &schedule.current_version, schedule.gui)],
                [text(&settings.host_group)],
                [schedule.next_times.first().map_or(badge(Tone::Plain, "Disabled"), |next| moment(*next))],
                [or_dash(schedule.last_firing.as_ref().map(outcome))],
                [switch(schedule), icon_button(icons::LuTrash2, "Delete", on(schedule, delete)).when(may(Action::Develop))],
            ]
        };
        let columns = [
            column("Schedule"),
            column("When"),
            column("Robot"),
            column("Hosts to launch"),
            column("Next"),
            wide("Last"),
            ACTIONS,
        ];
        let create = || {
            vec![
                link("Create schedule", paths::to(LIST) + "/new")
                    .primary()
                    .when(may(Action::Develop)),
            ]
        };
        parts([
            Header::new("Launch conditions").actions(create).view(),
            launch_tabs("Schedules"),
            Table::new("Schedules", &columns)
                .empty("No schedules", "A schedule starts a robot by the clock, such as one that fills a queue each morning.")
                .rows(move || data.read().items.iter().map(row).collect()),
            pager(move || data.read().next.clone()),
        ])
    })
}

pub fn card(id: ScheduleId) -> AnyView {
    live(
        move |query| load_schedule(id, query),
        move |data| {
            let actions = move || {
                let edit = link("Edit", paths::schedule(id) + "/edit")
                    .primary()
                    .when(may(Action::Develop));
                vec![back(), switch(&data.read().0), edit]
            };
            let next = facts(move || {
                let times = data.get().0.next_times;
                vec![(
                    "Next times",
                    if times.is_empty() {
                        muted("None while it is disabled")
                    } else {
                        stack(times.into_iter().map(moment))
                    },
                )]
            });
            let firings = Table::new("Firings", &[column("Due"), wide("Outcome")])
                .empty("It has not fired yet", "")
                .rows(move || data.read().1.items.iter().map(firing_row).collect());
            parts([
                header(Signal::derive(move || data.read().0.settings.name.clone()))
                    .actions(actions)
                    .view(),
                arranged("with-aside", [facts(move || settings(&data.read().0)), next]),
                section("Firings", firings),
                pager(move || data.read().1.next.clone()),
            ])
        },
    )
}

fn settings(schedule: &Schedule) -> Facts {
    let settings = &schedule.settings;
    let version = version_text(&schedule.current_version, settings.version.is_some());
    vec![
        ("Cron expression", code(&settings.cron)),
        ("Time zone", text(&settings.time_zone)),
        ("Robot", robot_label(&settings.robot, &version, schedule.gui)),
        inputs_fact(&settings.inputs),
        ("Log level", text(sentence(settings.log_level))),
        ("Hosts to launch", text(&settings.host_group)),
        (
            "Resource queue",
            or_dash(settings.queue.as_ref().map(|queue| link(queue, paths::queue(queue)))),
        ),
        (ON_MISSED, text(policy(settings.on_missed))),
        (ON_OVERLAP, text(policy(settings.on_overlap))),
        ("Author", text(&schedule.author)),
    ]
}

fn policy(policy: LatePolicy) -> &'static str {
    match policy {
        LatePolicy::RunOnce => "Run once, as soon as possible",
        LatePolicy::Skip => "Skip it",
    }
}

fn header(title: impl Into<Signal<String>>) -> Header {
    Header::new(title).under("Schedules", paths::to(LIST))
}

fn back() -> Bit {
    link("Back", paths::to(LIST)).class("button")
}

fn firing_row(firing: &Firing) -> Row {
    row![firing.due_at; [moment(firing.due_at)], [outcome(firing)]]
}

fn outcome(firing: &Firing) -> Bit {
    match (firing.run.zip(firing.run_state), &firing.skipped) {
        (Some((run, state)), _) => {
            line([runs::state_badge(state), link(format!("Run {run}"), paths::run(run))])
        }
        (None, Some(reason)) => line([badge(Tone::Warning, "Skipped"), muted(reason)]),
        (None, None) => muted("Its run is no longer kept"),
    }
}

fn switch(schedule: &Schedule) -> Bit {
    let (id, enabled) = (schedule.id, schedule.settings.enabled);
    let switch = move || {
        act(change_schedule(id, ScheduleChange { enabled: Some(!enabled), ..Default::default() }))
    };
    button(switch_label(enabled), switch).when(may(Action::Operate))
}

fn delete(schedule: Schedule) {
    Dialog::new(format!("Delete “{}”?", schedule.settings.name))
        .says("It will not fire again. The runs that it started carry on.")
        .dangerous()
        .ask("Delete", schedule.id, |id, _| delete_schedule(id));
}
