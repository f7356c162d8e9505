//! The overview. It leads with what needs a person.

use muster_model::bulk::{Attention, ItemGroup};
use muster_model::conditions::Condition;
use muster_model::hosts::Account;
use muster_model::runs::Run;

use super::prelude::*;
use super::queues::{self, Served, count};
use super::runs;

/// Lists of a queue's items, each as its link's label and its filter.
const ABANDONED: (&str, &str) = ("All abandoned", "status=abandoned");
const FAILED: (&str, &str) = ("All failed", "status=failed");
const OPEN: (&str, &str) = ("All new and in progress", "status=new&status=in_progress");

#[derive(Clone, Serialize, Deserialize)]
pub struct Overview {
    attention: Attention,
    queues: Vec<Served>,
    suspended: Vec<Condition>,
    offline: Vec<Account>,
    has_accounts: bool,
    has_robots: bool,
    active_runs: Page<Run>,
    runs: Vec<Run>,
}

server_functions! { |engine, caller|
    "overview" fn load_overview() -> Overview {
        use muster_model::{conditions::ConditionQuery, hosts::AccountQuery, runs::RunQuery, runs::RunState};
        let active = RunQuery { state: vec![RunState::Pending, RunState::Running], ..Default::default() };
        Overview {
            attention: engine.attention(caller).await?,
            queues: every(|paging| async move { queues::served(engine, caller, &paging).await }).await?,
            suspended: every(|Paging { limit, cursor }| async move {
                engine.conditions(caller, &ConditionQuery { suspended: Some(true), limit, cursor, ..Default::default() }).await
            }).await?,
            offline: every(|Paging { limit, cursor }| async move {
                engine.accounts(caller, &AccountQuery { online: Some(false), limit, cursor, ..Default::default() }).await
            }).await?,
            has_accounts: !engine.accounts(caller, &AccountQuery { limit: Some(1), ..Default::default() }).await?.items.is_empty(),
            has_robots: !engine.robots(caller, &Paging { limit: Some(1), cursor: None }).await?.items.is_empty(),
            active_runs: engine.runs(caller, &active).await?,
            runs: engine.runs(caller, &runs::recent()).await?.items,
        }
    }
}

pub fn page() -> AnyView {
    live(
        |_| load_overview(),
        |data| {
            let concerns = Table::new("Needs a person", &[column("What"), column("Where"), numbers("Items"), wide("Why")])
                .empty("Nothing needs a person", "No item is abandoned, failed or overdue, no condition is suspended and no account is offline.")
                .rows(move || data.read().concerns());
            parts([
                Header::new("Overview").view(),
                only_if(move || data.read().is_new(), move || first_steps(data)),
                section("Needs a person", concerns),
                tiles(move || data.read().totals()),
                section(
                    "Resource queues",
                    queues::table(move || data.read().queues.iter().map(queues::row).collect()),
                ),
                runs::recent_section(String::new(), move || data.read().runs.clone()),
            ])
        },
    )
}

impl Overview {
    fn is_new(&self) -> bool {
        self.runs.is_empty() && !self.has_conditions()
    }

    fn has_conditions(&self) -> bool {
        self.queues.iter().any(|one| !one.conditions.is_empty())
    }

    fn concerns(&self) -> Vec<Row> {
        // No filter finds just one cause or the missed deadlines, so each link says which list it opens.
        let list = |queue: &str, (label, filter): (&str, &str)| {
            link(label, format!("{}?{filter}", paths::queue(queue)))
        };
        let items = |tone, what: &str, among: (&str, &str), group: &ItemGroup, why: &str| {
            row![format!("{what} {} {}", group.queue, group.example);
                [badge(tone, what)],
                [link(&group.queue, paths::queue(&group.queue)).strong()],
                [text(figure(group.count))],
                [text(why).class("gist"), line([link("Example", paths::item(group.example)), muted("·"), list(&group.queue, among)]).class("joined last")],
            ]
        };
        let Attention { abandoned, failures, missed_deadlines } = &self.attention;
        let unknown =
            "Their run did not report, so the outcome is unknown. Check, then retry or resolve.";
        let abandoned = abandoned
            .iter()
            .map(|group| items(Tone::Warning, "Abandoned", ABANDONED, group, unknown));
        let failures = failures.iter().map(|group| {
            let cause = group.cause.as_ref().map_or("No cause was given.", |cause| &cause.message);
            items(Tone::Bad, "Failed", FAILED, group, cause)
        });
        // The causes are only the commonest, among the latest failures. The rest must not vanish.
        let other_failures = self.queues.iter().filter_map(|Served { queue, .. }| {
            let grouped = self.attention.failures.iter().filter(|group| group.queue == queue.name);
            let rest = queue.counts.failed - grouped.map(|group| group.count).sum::<i64>();
            (rest > 0).then(|| row![format!("other failures {}", queue.id);
                [badge(Tone::Bad, "Failed")],
                [link(&queue.name, paths::queue(&queue.name)).strong()],
                [text(figure(rest))],
                [muted("Earlier failures, and rarer causes."), list(&queue.name, FAILED).class("last")],
            ])
        });
        let overdue = missed_deadlines.iter().map(|group| {
            items(
                Tone::Warning,
                "Missed deadline",
                OPEN,
                group,
                match group.count {
                    ..10_000 => "Past their deadline, and not finished.",
                    _ => "At least this many are past their deadline, and not finished.",
                },
            )
        });
        let suspended = self.suspended.iter().map(|one| {
            row![format!("condition {}", one.id);
                [badge(Tone::Bad, "Suspended condition")], [link(&one.settings.name, paths::condition(one.id)).strong()], [], [muted(&one.explanation)],
            ]
        });
        let offline = self.offline.iter().map(|one| {
            row![format!("account {}", one.id);
                [badge(Tone::Bad, "Offline account")], [link(&one.name, paths::account(one.id)).strong()], [],
                [line([text(format!("Its agent on {} was last seen", one.host)), relative(one.seen_at)]).class("words muted")],
            ]
        });
        abandoned
            .chain(failures)
            .chain(other_failures)
            .chain(overdue)
            .chain(suspended)
            .chain(offline)
            .collect()
    }

    fn totals(&self) -> Facts {
        let total = |of: fn(&Served) -> i64| count(self.queues.iter().map(of).sum());
        let more = if self.active_runs.next.is_some() { "+" } else { "" };
        vec![
            ("Active runs", text(format!("{}{more}", self.active_runs.items.len()))),
            ("Ready items", total(|one| one.queue.counts.ready)),
            ("In progress", total(|one| one.queue.counts.in_progress)),
            ("Processed", total(|one| one.queue.counts.processed)),
        ]
    }
}

fn first_steps(data: RwSignal<Overview>) -> AnyView {
    let steps = move || {
        let all = data.read();
        let steps = [
            ("Create a queue", "/queues", "It holds the work.", !all.queues.is_empty()),
            (
                "Publish a robot",
                "/robots",
                "Any program, in a folder with a robot.toml.",
                all.has_robots,
            ),
            (
                "Connect a host",
                "/hosts",
                "Create a host group and a key, then start an agent with it.",
                all.has_accounts,
            ),
            (
                "Create a launch condition",
                "/launch-conditions",
                "It starts the robot when items wait.",
                all.has_conditions(),
            ),
        ];
        let row = |(step, path, why, done): (&str, &str, &str, bool)| row![path; [link(step, paths::to(path)).strong()], [muted(why)], [if done { badge(Tone::Good, "Done") } else { badge(Tone::Plain, "To do") }]];
        steps.map(row).into()
    };
    section(
        "Getting started",
        Table::new("First steps", &[column("Step"), wide("Why"), column("State")]).rows(steps),
    )
}
