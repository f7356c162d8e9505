//! A schedule's card in create and edit mode.

use muster_model::ScheduleId;
use muster_model::schedules::{
    CronMeaning, CronQuery, LatePolicy, Schedule, ScheduleChange, ScheduleSettings,
};

use super::{
    LIST, ON_MISSED, ON_OVERLAP, back, change_schedule, header, load_schedule, meaning_facts,
    policy,
};
use crate::pages::launching::{Launch, Offer, Place, cancel_button, load_offer};
use crate::pages::prelude::*;

server_functions! { |engine, caller|
    "create_schedule" fn create_schedule(change: ScheduleChange) { engine.create_schedule(caller, change).await?; }
    /// Half-typed expressions are expected, so the reason that one is unreadable is an answer too.
    "explain_cron" fn explain_cron(query: CronQuery) -> Result<CronMeaning, String> {
        engine.explain_cron(caller, &query).await.map_err(|error| error.detail)
    }
}

pub fn create_page() -> AnyView {
    needing(Action::Develop, || {
        live(|_| load_offer(None, None), |offer| editor(None, &offer.get()))
    })
}

pub fn edit_page(id: ScheduleId) -> AnyView {
    let fetch = move |query| async move {
        let (schedule, _) = load_schedule(id, query).await?;
        let settings = schedule.settings.clone();
        Ok((schedule, load_offer(Some(settings.robot), settings.version).await?))
    };
    needing(Action::Develop, move || {
        live(fetch, |data| {
            let (schedule, offer) = data.get();
            editor(Some(schedule), &offer)
        })
    })
}

fn editor(existing: Option<Schedule>, offer: &Offer) -> AnyView {
    let edited = existing.as_ref().map(|schedule| (schedule.id, schedule.revision));
    let blank = || ScheduleSettings {
        time_zone: boot(|boot| boot.membership.workspace.time_zone.clone()),
        ..Default::default()
    };
    let settings = existing.as_ref().map_or_else(blank, |schedule| schedule.settings.clone());
    let form = Form::new("schedule", values_of(&settings));
    let launch = Launch::new(form, offer, settings.version.as_deref(), &settings.inputs);
    if let Some(schedule @ Schedule { id, revision, .. }) = existing {
        form.start_with(stored_values(&schedule, launch));
        form.revised(revision, move || async move {
            let (stored, _) = load_schedule(id, Query::default()).await?;
            Ok((stored_values(&stored, launch), stored.revision))
        });
    }
    let after = move || edited.map_or_else(|| paths::to(LIST), |(id, _)| paths::schedule(id));
    let save = move |form: Form| async move {
        let (host_group, queue) = launch.group_and_queue().await?;
        let settings = ScheduleSettings {
            name: form.get("name"),
            cron: form.get("cron"),
            time_zone: form.get("time_zone"),
            robot: form.get("robot"),
            version: launch.version(),
            inputs: launch.inputs()?,
            log_level: form.choice("log_level")?,
            host_group,
            queue,
            on_missed: form.choice("on_missed")?,
            on_overlap: form.choice("on_overlap")?,
            enabled: true,
        };
        form.refuse_any(settings.problems())?;
        let change = settings.into_change(form.revision());
        let saved = match edited {
            // The card has no switch, so saving it must not move one.
            Some((id, _)) => change_schedule(id, ScheduleChange { enabled: None, ..change }).await,
            None => create_schedule(change).await,
        };
        launch.explaining(saved).await?;
        go(after());
        Ok(())
    };
    let (title, submit) = if edited.is_some() {
        (settings.name, "Save")
    } else {
        ("New schedule".to_owned(), "Create")
    };
    let view = form.view(fields(form, launch, offer), submit, vec![cancel_button(after())], save);
    parts([
        header(title).actions(|| vec![back()]).view(),
        arranged("with-aside", [view, preview(form, edited.map(|(id, _)| id))]),
    ])
}

fn values_of(settings: &ScheduleSettings) -> Values {
    let mut values = values![
        "name" => settings.name,
        "cron" => settings.cron,
        "time_zone" => settings.time_zone,
        "log_level" => settings.log_level,
        "on_missed" => settings.on_missed,
        "on_overlap" => settings.on_overlap,
    ];
    values.extend(Launch::values(&settings.robot, settings.version.as_deref(), &settings.inputs));
    values
}

fn stored_values(stored: &Schedule, launch: Launch) -> Values {
    let mut values = values_of(&stored.settings);
    values.extend(launch.values_at(Place {
        host_group: (stored.host_group_id, stored.settings.host_group.clone()),
        queue: stored.queue_id.zip(stored.settings.queue.clone()),
    }));
    values
}

fn fields(form: Form, launch: Launch, offer: &Offer) -> AnyView {
    let policies = || {
        [LatePolicy::RunOnce, LatePolicy::Skip]
            .map(|one| (one.to_string(), policy(one).to_owned()))
            .into()
    };
    let when = [
        form.field("name", "Name").text(),
        pair([
            form.field("cron", "Cron expression")
                .hint("Minute, hour, day, month, weekday: 0 7 * * MON-FRI. One from UiPath works too.")
                .text(),
            form.field("time_zone", "Time zone").hint("Such as Europe/Berlin.").text(),
        ]),
        pair([
            form.field("on_missed", ON_MISSED).select(policies()),
            form.field("on_overlap", ON_OVERLAP).select(policies()),
        ]),
    ];
    parts([
        arranged("panel", when),
        arranged("panel", [launch.fields(offer), launch.optional_queue_field()]),
    ])
}

/// What the expression that is being typed means.
fn preview(form: Form, schedule: Option<ScheduleId>) -> AnyView {
    let typed = Memo::new(move |_| CronQuery {
        cron: form.get("cron"),
        time_zone: form.get("time_zone"),
        schedule,
    });
    let nothing = || Err("Enter an expression.".to_owned());
    let meaning = RwSignal::new(nothing());
    Effect::new(move || {
        let query = typed.get();
        if query.cron.trim().is_empty() {
            return meaning.set(nothing());
        }
        leptos::task::spawn_local(async move {
            let answer =
                explain_cron(query.clone()).await.unwrap_or_else(|failure| Err(failure.0.detail));
            if typed.try_get_untracked() == Some(query) {
                meaning.set(answer);
            }
        });
    });
    facts(move || match meaning.get() {
        Ok(meaning) => meaning_facts(&meaning),
        Err(why_not) => vec![("In words", muted(why_not))],
    })
}
