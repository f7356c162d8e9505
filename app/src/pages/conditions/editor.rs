//! A condition's card in create and edit mode.

use muster_model::conditions::{Condition, ConditionChange, ConditionSettings, Rule};
use muster_model::search::ItemType;
use muster_model::{ConditionId, Result};

use super::card::{FIRST, MAX, STEP, condition_card};
use super::{Origin, change_condition, header, rule_chart};
use crate::pages::launching::{Launch, Offer, Place, cancel_button, load_offer};
use crate::pages::prelude::*;
use crate::pages::runs;

server_functions! { |engine, caller|
    "create_condition" fn create_condition(change: ConditionChange) { engine.create_condition(caller, change).await?; }
}

pub fn create_page() -> AnyView {
    needing(Action::Develop, || {
        live(
            |_| load_offer(None, None),
            |offer| {
                let origin = Origin::of_this_page();
                let editor = Editor::new(&ConditionSettings::default(), offer.get());
                let queue = offer.read().queues.id_of(&use_address().value("queue"));
                editor.form.start_with(values!["queue" => queue.unwrap_or_default()]);
                let (address, cancel) = (origin.address(), cancel_button(origin.address()));
                let form = editor.form.view(editor.fields(), "Create", vec![cancel], move |_| {
                    let address = address.clone();
                    async move {
                        let change = editor.settings().await?.into_change(None);
                        editor.launch.explaining(create_condition(change).await).await?;
                        go(address);
                        Ok(())
                    }
                });
                parts([
                    header("New launch condition").actions(move || vec![origin.back()]).view(),
                    editor.beside_chart(form),
                ])
            },
        )
    })
}

pub fn edit_page(id: ConditionId) -> AnyView {
    let fetch = move |_| async move {
        let card = condition_card(id).await?;
        let settings = card.condition.settings.clone();
        Ok((card, load_offer(Some(settings.robot), settings.version).await?))
    };
    needing(Action::Develop, move || {
        live(fetch, move |data| {
            let (origin, (card, offer)) = (Origin::of_this_page(), data.get());
            let editor = Editor::new(&card.condition.settings, offer);
            editor.form.start_with(editor.stored_values(&card.condition));
            editor.form.revised(card.condition.revision, move || async move {
                let stored = condition_card(id).await?.condition;
                Ok((editor.stored_values(&stored), stored.revision))
            });
            let read_mode = origin.carried(paths::condition(id));
            let form = editor.form.view(
                editor.fields(),
                "Save",
                vec![cancel_button(read_mode.clone())],
                move |_| {
                    let read_mode = read_mode.clone();
                    async move {
                        // The card has no switch, so saving it must not move one.
                        let change = ConditionChange {
                            enabled: None,
                            ..editor.settings().await?.into_change(editor.form.revision())
                        };
                        editor.launch.explaining(change_condition(id, change).await).await?;
                        go(read_mode);
                        Ok(())
                    }
                },
            );
            parts([
                header(card.condition.settings.name).actions(move || vec![origin.back()]).view(),
                editor.beside_chart(form),
                runs::recent_section(format!("condition={id}"), move || data.read().0.runs.clone()),
            ])
        })
    })
}

fn values_of(settings: &ConditionSettings) -> Values {
    let mut values = values![
        "name" => settings.name,
        "log_level" => settings.log_level,
        "first_launch" => settings.first_launch,
        "max_instances" => settings.max_instances,
        "additional_launch" => settings.additional_launch,
        "item_type" => settings.item_type,
        "tags" => comma_list(&settings.tags),
        "longest_wait_ms" => settings.longest_wait_ms.map(exactly).unwrap_or_default(),
    ];
    values.extend(Launch::values(&settings.robot, settings.version.as_deref(), &settings.inputs));
    values
}

#[derive(Clone, Copy)]
struct Editor {
    form: Form,
    launch: Launch,
    offer: StoredValue<Offer>,
}

impl Editor {
    fn new(settings: &ConditionSettings, offer: Offer) -> Self {
        let form = Form::new("condition", values_of(settings));
        let launch = Launch::new(form, &offer, settings.version.as_deref(), &settings.inputs);
        Self { form, launch, offer: StoredValue::new(offer) }
    }

    fn stored_values(self, stored: &Condition) -> Values {
        let mut values = values_of(&stored.settings);
        values.extend(self.launch.values_at(Place {
            host_group: (stored.host_group_id, stored.settings.host_group.clone()),
            queue: Some((stored.queue_id, stored.settings.queue.clone())),
        }));
        values
    }

    fn fields(self) -> AnyView {
        let (form, offer) = (self.form, self.offer.get_value());
        let single = Memo::new(move |_| form.number("max_instances") == Ok(1));
        // Typing "12" passes through "1", which must not cost the step that was typed before.
        let kept_step = StoredValue::new("1".to_owned());
        Effect::watch(
            move || single.get(),
            move |single, _, _| match single {
                true => {
                    kept_step.set_value(untrack(|| form.get("additional_launch")));
                    form.set("additional_launch", 0);
                }
                // A merge of someone else's edit brings its own step.
                false if untrack(|| form.get("additional_launch")) != "0" => {}
                false => form.set("additional_launch", kept_step.get_value()),
            },
            false,
        );
        let no_queue = if offer.queues.0.is_empty() {
            "There is none yet. Create one under Resource queues."
        } else {
            ""
        };
        let what = [
            pair([form.field("name", "Name").text(), self.launch.queue_field("Choose…", no_queue)]),
            self.launch.fields(&offer),
        ];
        let when = [
            pair([
                form.field("first_launch", FIRST).number(),
                form.field("max_instances", MAX)
                    .hint("-1 is as many as there are accounts.")
                    .number(),
            ]),
            pair([
                form.field("additional_launch", STEP)
                    .hint("Each further robot needs this many more.")
                    .disabled(move || single.get())
                    .number(),
                form.field("longest_wait_ms", "Longest wait")
                    .hint("Optional, such as 15 min. Then fewer items will do.")
                    .duration(),
            ]),
            pair([
                form.field("item_type", "Item type")
                    .hint("Which ready items count.")
                    .select(variants::<ItemType>()),
                form.field("tags", "Only these tags").hint("Optional, with commas between.").text(),
            ]),
        ];
        parts([arranged("panel", what), arranged("panel", when)])
    }

    fn beside_chart(self, form: AnyView) -> AnyView {
        arranged("with-aside", [form, rule_chart(move || self.rule().ok())])
    }

    fn rule(self) -> Result<Rule> {
        let number = |name| self.form.number(name);
        Ok(Rule {
            first: number("first_launch")?,
            max: number("max_instances")?,
            step: number("additional_launch")?,
        })
    }

    async fn settings(self) -> Outcome<ConditionSettings> {
        let (host_group, queue) = self.launch.group_and_queue().await?;
        let (form, rule) = (self.form, self.rule()?);
        let settings = ConditionSettings {
            name: form.get("name"),
            queue: queue.unwrap_or_default(),
            robot: form.get("robot"),
            version: self.launch.version(),
            inputs: self.launch.inputs()?,
            log_level: form.choice("log_level")?,
            host_group,
            first_launch: rule.first,
            max_instances: rule.max,
            additional_launch: rule.step,
            item_type: form.choice("item_type")?,
            tags: form.list("tags"),
            longest_wait_ms: form.duration_ms("longest_wait_ms")?,
            enabled: true,
        };
        form.refuse_any(settings.problems())?;
        Ok(settings)
    }
}
