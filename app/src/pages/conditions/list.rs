//! The Resource queues tab of Launch conditions.

use muster_model::conditions::Condition;

use super::Origin;
use super::table::{COLUMNS, create_button, empty_table, row};
use crate::pages::launching::launch_tabs;
use crate::pages::prelude::*;

/// Where the browser remembers the hidden columns' titles, one a line.
const HIDDEN_COLUMNS: &str = "muster.conditions.hidden-columns";

server_functions! { |engine, caller|
    "conditions" fn conditions(query: Query) -> Page<Condition> {
        let query = muster_model::conditions::ConditionQuery { limit: Paging::most().limit, cursor: query.text("cursor"), ..Default::default() };
        engine.conditions(caller, &query).await?
    }
    "switch_conditions" fn switch_conditions(enabled: bool) {
        engine.switch_conditions(caller, muster_model::conditions::SwitchAll { enabled }).await?;
    }
}

pub fn page() -> AnyView {
    live(conditions, |data| {
        let hidden = RwSignal::new(Vec::new());
        let actions =
            move || vec![switch_all(&data.read().items), create_button(&Origin::default(), "")];
        let table = empty_table().hiding(hidden.into()).rows(move || {
            data.read().items.iter().map(|one| row(one, &Origin::default())).collect()
        });
        parts([
            Header::new("Launch conditions").actions(actions).view(),
            launch_tabs("Resource queues"),
            arranged("column", [arranged("toolbar over-tabs", [columns_menu(hidden)]), table]),
            pager(move || data.read().next.clone()),
        ])
    })
}

fn switch_all(conditions: &[Condition]) -> Bit {
    let enable = !conditions.iter().any(|condition| condition.settings.enabled);
    let changing =
        conditions.iter().map(|one| &one.settings).filter(|settings| settings.enabled != enable);
    let names: Vec<String> = changing.map(|settings| settings.name.clone()).collect();
    let (label, verb, effect) = match enable {
        true => {
            ("Enable all", "Enable", "will start robots again, at once where enough items wait.")
        }
        false => (
            "Disable all",
            "Disable",
            "will start no more robots. Runs that are under way carry on.",
        ),
    };
    let ask = move || {
        Dialog::new(format!("{verb} {}?", counted(names.len(), "launch condition")))
            .says(format!("{} {effect}", listed(&names)))
            .ask(label, enable, |enable, _| switch_conditions(enable));
    };
    button(label, ask).when(!conditions.is_empty() && may(Action::Operate))
}

fn columns_menu(hidden: RwSignal<Vec<String>>) -> AnyView {
    let storage = || window().local_storage().ok().flatten();
    Effect::new(move || {
        let saved = storage()
            .and_then(|storage| storage.get_item(HIDDEN_COLUMNS).ok()?)
            .unwrap_or_default();
        hidden.set(saved.lines().map(str::to_owned).collect());
    });
    let choice = |(index, Column { title, .. }): (usize, Column)| {
        let toggle = move |shown: bool| {
            hidden.update(|hidden| {
                hidden.retain(|one| one != title);
                hidden.extend((!shown).then(|| title.to_owned()));
                storage().map(|storage| storage.set_item(HIDDEN_COLUMNS, &hidden.join("\n")));
            });
        };
        let shown = Signal::derive(move || !hidden.read().iter().any(|one| one == title));
        tick_box(title.to_owned(), shown, (index == 0).into(), Callback::new(toggle))
    };
    let choices =
        COLUMNS.into_iter().filter(|column| column.title != ACTIONS.title).enumerate().map(choice);
    menu("Columns", parts(choices))
}
