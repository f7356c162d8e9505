//! A host group's card: who may use it, its accounts and its agents' keys.

use muster_model::hosts::{Account, AgentKey, HostGroup, HostGroupChange, NewAgentKey};
use muster_model::{Effect, HostGroupId, TokenId};

use super::{account_table, granted, online};
use crate::console::console;
use crate::pages::prelude::*;
use crate::pages::{grants, tokens};

server_functions! { |engine, caller|
    /// Once the page knows the group's `id`, the name no longer counts.
    "host_group" fn load_group(name: String, id: Option<HostGroupId>, query: Query) -> (HostGroup, Page<Account>, Vec<AgentKey>) {
        let group = match id {
            Some(id) => engine.host_group(caller, id).await?,
            None => engine.host_group(caller, &name).await?,
        };
        let (id, in_group) = (group.id, query.adding("host_group", &group.name).screenful().request()?);
        let keys = match caller.standing().may(Action::Administer) {
            true => every(|paging| async move { engine.agent_keys(caller, id, &paging).await }).await?,
            false => Vec::new(),
        };
        (group, engine.accounts(caller, &in_group).await?, keys)
    }
    "host_group_by_id" fn group_by_id(id: HostGroupId) -> HostGroup { engine.host_group(caller, id).await? }
    "change_host_group" fn change_host_group(id: HostGroupId, change: HostGroupChange) -> String {
        engine.change_host_group(caller, id, change).await?.group.name
    }
    "effects_of_deleting_host_group" fn effects_of_deleting(id: HostGroupId) -> Vec<Effect> { engine.effects_of_deleting_host_group(caller, id).await? }
    "effects_of_revoking_agent_key" fn effects_of_revoking(group: HostGroupId, id: TokenId) -> Vec<Effect> {
        engine.effects_of_revoking_agent_key(caller, group, id).await?
    }
    "delete_host_group" fn delete_host_group(id: HostGroupId) { engine.delete_host_group(caller, id).await? }
    "create_agent_key" fn create_agent_key(group: HostGroupId, key: NewAgentKey) -> Option<String> {
        engine.create_agent_key(caller, group, key).await?.token
    }
    "revoke_agent_key" fn revoke_agent_key(group: HostGroupId, id: TokenId) { engine.revoke_agent_key(caller, group, id).await? }
}

pub fn card(name: String) -> AnyView {
    live_by_id(
        |(group, ..): &(HostGroup, _, _)| group.id,
        move |id, query| load_group(name.clone(), id, query),
        move |data| {
            let actions = move || {
                let group = &data.read().0;
                [button("Delete", on(group, delete)), button("Edit", on(group, edit))]
                    .map(|one| one.when(may(Action::Administer)))
                    .into()
            };
            let keys = move || {
                let row = move |key: &AgentKey| {
                    row![key.id;
                        [text(&key.name).strong()], [relative(key.created_at)], [expiry(key)],
                        [button("Revoke", on(&(data.read().0.id, key.clone()), revoke_key))],
                    ]
                };
                let table = Table::new(
                    "Agent keys",
                    &[wide("Key"), column("Created"), column("Expires"), ACTIONS],
                )
                .empty(
                    "No agent keys",
                    "An agent joins this group by connecting with one of its keys.",
                )
                .rows(move || data.get().2.iter().map(row).collect());
                section_with(
                    "Agent keys",
                    move || vec![button("Create agent key", on(&data.read().0, create_key))],
                    table,
                )
            };
            parts([
                Header::new(Signal::derive(move || data.read().0.name.clone()))
                    .under("Hosts", paths::to("/hosts"))
                    .actions(actions)
                    .view(),
                facts(move || {
                    data.with(|(group, ..)| {
                        vec![("Accounts", online(group)), ("Granted to", granted(group))]
                    })
                }),
                section("Accounts", account_table(move || data.read().1.items.clone())),
                pager(move || data.read().1.next.clone()),
                only_if(|| may(Action::Administer), keys),
            ])
        },
    )
}

fn expiry(key: &AgentKey) -> Bit {
    match key.expires_at {
        None => muted("Never"),
        Some(end) if end <= console().now.get() => line([badge(Tone::Bad, "Expired"), moment(end)]),
        Some(end) => until(end),
    }
}

fn values_of(group: &HostGroup) -> Values {
    values!["name" => group.name, "grants" => grants::value(&group.grants)]
}

fn edit(group: HostGroup) {
    act(async move {
        let options = grants::options(grants::PEOPLE, &group.grants).await?;
        let (id, granted) = (group.id, group.grants.clone());
        let fields = move |form: Form| {
            let hint =
                "They may use it in conditions, schedules and manual starts. Admins always may.";
            let granted = granted.clone();
            let someone_loses_it = move || {
                let ticked = grants::ticked(form, "grants");
                granted.iter().any(|one| !ticked.contains(one))
            };
            let disabling = move || {
                let label = "Disable the launch conditions and schedules of those who lose it";
                form.field("disable_launches", label)
                    .hint("Otherwise they go on starting robots here.")
                    .check()
            };
            parts([
                form.field("name", "Name").text(),
                form.field("grants", "Granted to").hint(hint).checks(options.clone()),
                only_if(someone_loses_it, disabling),
            ])
        };
        let reload =
            move || async move { group_by_id(id).await.map(|now| (values_of(&now), now.revision)) };
        Dialog::new("Edit the host group")
            .values(values_of(&group))
            .revised(group.revision, reload)
            .content(fields)
            .ask("Save", id, |id, form| async move {
                let change = HostGroupChange {
                    name: Some(form.get("name")),
                    grants: Some(grants::ticked(form, "grants")),
                    disable_launches: form.flag("disable_launches"),
                    revision: form.revision(),
                };
                go(paths::host_group(&change_host_group(id, change).await?));
                Ok(())
            });
        Ok(())
    });
}

fn delete(HostGroup { id, name, .. }: HostGroup) {
    Dialog::new(format!("Delete “{name}”?"))
        .says("Its accounts and agent keys go with it. Its past runs stay.")
        .effects(move || effects_of_deleting(id))
        .dangerous()
        .ask("Delete", id, |id, _| async move {
            delete_host_group(id).await?;
            go(paths::to("/hosts"));
            Ok(())
        });
}

fn create_key(group: HostGroup) {
    Dialog::new("Create an agent key").content(tokens::fields).ask("Create", group.id, |group, form| async move {
        let key = NewAgentKey { name: form.optional("name"), expires_at: form.time("expires_at")? };
        let server = location().origin().unwrap_or_default();
        let usage = format!("On the host, set MUSTER_TOKEN to it and MUSTER_URL to {server}, then run “muster agent --account NAME”.");
        tokens::reveal("Your new agent key", create_agent_key(group, key).await?.unwrap_or_default(), &usage);
        Ok(())
    });
}

fn revoke_key((group, key): (HostGroupId, AgentKey)) {
    let id = key.id;
    Dialog::new(format!("Revoke “{}”?", key.name))
        .says("No agent can use it from now on.")
        .effects(move || effects_of_revoking(group, id))
        .dangerous()
        .ask("Revoke", (group, id), |(group, id), _| revoke_agent_key(group, id));
}
