//! What conditions, schedules and manual starts share: a robot, its inputs and where it runs.

mod inputs;
mod offered;
mod robot_field;

use muster_model::robots::{Inputs, RobotVersion};
use muster_model::runs::LogLevel;
use muster_model::{Error, HostGroupId, QueueId, Result};

pub use inputs::text as input_text;
use offered::Offered;

use super::prelude::*;
use crate::calls::Failure;

/// What a form offers, and the robot that it starts with.
#[derive(Clone, Serialize, Deserialize)]
pub struct Offer {
    pub queues: Offered,
    /// Only those that the viewer was granted.
    pub host_groups: Offered,
    pub robot: Option<RobotVersion>,
}

server_functions! { |engine, caller|
    "launch_offer" pub fn load_offer(robot: Option<String>, version: Option<String>) -> Offer {
        let queues = every(|paging| async move { engine.queues(caller, &paging).await }).await?;
        let groups = every(|paging| async move { engine.host_groups(caller, &paging).await }).await?;
        Offer {
            queues: Offered(queues.into_iter().map(|queue| (queue.id.to_string(), queue.name)).collect()),
            host_groups: Offered(groups.into_iter().filter(|group| group.granted).map(|group| (group.id.to_string(), group.name)).collect()),
            robot: match robot {
                Some(robot) => Some(engine.robot_version(caller, &robot, version.as_deref()).await?),
                None => None,
            },
        }
    }
}

/// The part of a form that says what to start.
#[derive(Clone, Copy)]
pub struct Launch {
    form: Form,
    chosen: RwSignal<Option<RobotVersion>>,
    queues: RwSignal<Offered>,
    host_groups: RwSignal<Offered>,
}

/// The host group and the queue of a stored condition or schedule, each with its name.
pub struct Place {
    pub host_group: (HostGroupId, String),
    pub queue: Option<(QueueId, String)>,
}

impl Launch {
    /// `version` is none for the latest.
    pub fn new(form: Form, offer: &Offer, version: Option<&str>, inputs: &Inputs) -> Self {
        let robot = offer.robot.as_ref().map_or("", |chosen| &chosen.robot);
        form.start_with(Self::values(robot, version, inputs));
        if let [(only, _)] = &offer.host_groups.0[..] {
            form.start_with(values!["host_group" => only]);
        }
        let launch = Self {
            form,
            chosen: RwSignal::new(offer.robot.clone()),
            queues: RwSignal::new(offer.queues.clone()),
            host_groups: RwSignal::new(offer.host_groups.clone()),
        };
        // A merge of someone else's edit can name another robot.
        let named = Memo::new(move |_| launch.named());
        Effect::watch(
            move || named.get(),
            move |_, _, _| leptos::task::spawn_local(launch.fetch_chosen()),
            false,
        );
        launch
    }

    /// What its fields hold.
    pub fn values(robot: &str, version: Option<&str>, inputs: &Inputs) -> Values {
        values!["robot" => robot, "version" => version.unwrap_or_default(), "inputs" => inputs::encode(inputs)]
    }

    /// What the fields of a stored `place` hold. From now on they also offer it.
    pub fn values_at(self, Place { host_group: (group, name), queue }: Place) -> Values {
        self.host_groups.try_update(|all| all.include(group.to_string(), name));
        let queue = queue.map(|(id, name)| {
            self.queues.try_update(|all| all.include(id.to_string(), name));
            id.to_string()
        });
        values!["host_group" => group, "queue" => queue.unwrap_or_default()]
    }

    fn named(self) -> (Option<String>, Option<String>) {
        (self.form.optional("robot"), self.version())
    }

    async fn fetch_chosen(self) {
        let (robot, version) = untrack(|| self.named());
        // After a failure the form keeps what it knew, and the server still checks the inputs.
        let Ok(offer) = load_offer(robot.clone(), version.clone()).await else { return };
        if untrack(|| self.named()) == (robot, version) {
            self.chosen.try_set(offer.robot);
        }
    }

    /// The server refuses inputs that the form has passed only if a new version was published
    /// meanwhile. The robot field then turns to that version, so that they can be put right.
    pub async fn explaining(self, saved: Outcome) -> Outcome {
        let Err(Failure(error)) = &saved else { return saved };
        if !error.field.as_ref().is_some_and(|field| field.starts_with("inputs")) {
            return saved;
        }
        self.fetch_chosen().await;
        let detail =
            format!("A new version was just published. {error} Check the inputs, then try again.");
        Err(Error::invalid("robot", detail).into())
    }

    pub fn fields(self, offer: &Offer) -> AnyView {
        let set = untrack(|| self.form.optional("host_group"));
        let hint = match offer.host_groups.0.len() {
            0 => "No host group is granted to you. An admin creates and grants them under Hosts.",
            _ if set.is_some_and(|group| offer.host_groups.name_of(&group).is_none()) => {
                "The present one is not granted to you. To save, choose one that is."
            }
            _ => "The host groups that are granted to you.",
        };
        let hosts = self.form.field("host_group", "Hosts to launch").hint(hint);
        let level = self
            .form
            .field("log_level", "Log level")
            .hint("Full also logs every call that it makes.");
        let hosts = hosts.changing_select(move || or_none("Choose…", self.host_groups.get().0));
        parts([self.robot_field(), pair([hosts, level.select(variants::<LogLevel>())])])
    }

    /// `none` is the title of the option for no queue.
    pub fn queue_field(self, none: &'static str, hint: &str) -> AnyView {
        let field = self.form.field("queue", "Resource queue").hint(hint);
        field.changing_select(move || or_none(none, self.queues.get().0))
    }

    pub fn optional_queue_field(self) -> AnyView {
        self.queue_field("None", "Optional. The robot gets its name as MUSTER_QUEUE.")
    }

    /// The chosen host group and queue, by the names that they have now. Someone may have renamed
    /// them while the form was open.
    pub async fn group_and_queue(self) -> Outcome<(String, Option<String>)> {
        let now = load_offer(None, None).await?;
        let follow = |known: RwSignal<Offered>, now, field| {
            let name = known.try_update(|known| known.follow(now, field, self.form.get(field)));
            name.unwrap_or(Ok(None))
        };
        let group = follow(self.host_groups, now.host_groups, "host_group");
        let queue = follow(self.queues, now.queues, "queue");
        Ok((group?.unwrap_or_default(), queue?))
    }

    pub fn version(self) -> Option<String> {
        self.form.optional("version")
    }

    /// Those that were set. It fails if the robot needs another.
    pub fn inputs(self) -> Result<Inputs> {
        let (inputs, _) = self.taken_and_dropped();
        if let Some(chosen) = self.chosen.get() {
            chosen.manifest.fill_inputs(&inputs).map_err(|error| error.in_field("robot"))?;
        }
        Ok(inputs)
    }

    /// The inputs that are set, parted by whether the chosen version still takes them.
    fn taken_and_dropped(self) -> (Inputs, Inputs) {
        let chosen = self.chosen.get();
        let is_taken =
            |name: &String| chosen.as_ref().is_some_and(|it| it.manifest.inputs.contains_key(name));
        inputs::decode(&self.form.get("inputs")).into_iter().partition(|(name, _)| is_taken(name))
    }
}

pub fn gui_symbol(gui: bool) -> Bit {
    if gui {
        symbol(icons::LuMonitor, "Needs a GUI")
    } else {
        symbol(icons::LuSquareTerminal, "Needs no GUI")
    }
}

pub fn robot_label(name: &str, version: &str, gui: bool) -> Bit {
    line([gui_symbol(gui), line([link(name, paths::robot(name)), muted(version)])]).class("joined")
}

/// "1.2.0", or "1.2.0 (latest)" for one that follows new versions.
pub fn version_text(current: &str, pinned: bool) -> String {
    if pinned { current.to_owned() } else { format!("{current} (latest)") }
}

pub fn inputs_fact(inputs: &Inputs) -> (&'static str, Bit) {
    let pairs = inputs
        .iter()
        .map(|(name, value)| line([code(name).class("code muted"), text(inputs::text(value))]));
    ("Input parameters", stack(pairs).when(!inputs.is_empty()))
}

pub fn launch_tabs(open: &str) -> AnyView {
    let all =
        [("Resource queues", "/launch-conditions"), ("Schedules", "/launch-conditions/schedules")];
    tabs(all.map(|(title, path)| (title, paths::to(path), title == open)))
}

/// Asks, then leaves the form for `address`.
pub fn cancel_button(address: String) -> Bit {
    let ask = |address| {
        Dialog::new("Discard your changes?")
            .says("What you entered has not been saved.")
            .dismiss("Keep editing")
            .dangerous()
            .ask("Discard", address, |address, _| async {
                go(address);
                Ok(())
            });
    };
    button("Cancel", on(&address, ask))
}
