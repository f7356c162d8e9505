//! A host group's card: who may use it, its accounts and its agents' keys.

use muster_model::TokenId;
use muster_model::hosts::{Account, AgentKey, HostGroup, HostGroupChange, NewAgentKey};

use super::{account_table, granted, online};
use crate::pages::prelude::*;
use crate::pages::{grants, tokens};

server_functions! { |engine, caller|
    "host_group" fn load_group(name: String, query: Query) -> (HostGroup, Page<Account>, Vec<AgentKey>) {
        let keys = match caller.standing().may(Action::Administer) {
            true => engine.agent_keys(caller, &name, &Paging::most()).await?.items,
            false => Vec::new(),
        };
        let in_group = query.adding("host_group", &name).screenful().request()?;
        (engine.host_group(caller, &name).await?, engine.accounts(caller, &in_group).await?, keys)
    }
    "change_host_group" fn change_host_group(name: String, change: HostGroupChange) -> String {
        engine.change_host_group(caller, &name, change).await?.name
    }
    "delete_host_group" fn delete_host_group(name: String) { engine.delete_host_group(caller, &name).await? }
    "create_agent_key" fn create_agent_key(group: String, key: NewAgentKey) -> Option<String> {
        engine.create_agent_key(caller, &group, key).await?.token
    }
    "revoke_agent_key" fn revoke_agent_key(group: String, id: TokenId) { engine.revoke_agent_key(caller, &group, id).await? }
}

pub fn card(name: String) -> AnyView {
    live(
        move |query| load_group(name.clone(), query),
        |data| {
            let actions = move || {
                let group = &data.read().0;
                [button("Delete", on(&group.name, delete)), button("Edit", on(group, edit))]
                    .map(|one| one.when(may(Action::Administer)))
                    .into()
            };
            let keys = move || {
                let row = move |key: &AgentKey| {
                    row![key.id;
                        [text(&key.name).strong()], [relative(key.created_at)], [key.expires_at.map_or(muted("Never"), moment)],
                        [button("Revoke", on(&(data.read().0.name.clone(), key.clone()), revoke_key))],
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
                    move || vec![button("Create agent key", on(&data.read().0.name, create_key))],
                    table,
                )
            };
            parts([
                Header::new(data.read().0.name.clone())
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

fn edit(group: HostGroup) {
    act(async move {
        let options = grants::options(grants::PEOPLE, &group.grants).await?;
        let fields = move |form: Form| {
            let hint =
                "They may use it in conditions, schedules and manual starts. Admins always may.";
            parts([
                form.field("name", "Name").text(),
                form.field("grants", "Granted to").hint(hint).checks(options.clone()),
            ])
        };
        Dialog::new("Edit the host group")
            .values(values!["name" => group.name, "grants" => grants::value(&group.grants)])
            .content(fields)
            .ask("Save", group, |group, form| async move {
                let (name, grants) = (Some(form.get("name")), Some(grants::ticked(form, "grants")));
                let name = change_host_group(
                    group.name,
                    HostGroupChange { name, grants, revision: Some(group.revision) },
                )
                .await?;
                go(paths::host_group(&name));
                Ok(())
            });
        Ok(())
    });
}

fn delete(name: String) {
    Dialog::new(format!("Delete “{name}”?"))
        .says("Its accounts go with it, and its agents' keys stop working.")
        .dangerous()
        .ask("Delete", name, |name, _| async {
            delete_host_group(name).await?;
            go(paths::to("/hosts"));
            Ok(())
        });
}

fn create_key(group: String) {
    Dialog::new("Create an agent key").content(tokens::fields).ask("Create", group, |group, form| async move {
        let key = NewAgentKey { name: form.optional("name"), expires_at: form.time("expires_at")? };
        let server = location().origin().unwrap_or_default();
        let usage = format!("On the host, set MUSTER_TOKEN to it and MUSTER_URL to {server}, then run “muster agent --account NAME”.");
        tokens::reveal("Your new agent key", create_agent_key(group, key).await?.unwrap_or_default(), &usage);
        Ok(())
    });
}

fn revoke_key((group, key): (String, AgentKey)) {
    Dialog::new(format!("Revoke “{}”?", key.name))
        .says("Agents that use it are cut off at once, and their runs are lost.")
        .dangerous()
        .ask("Revoke", (group, key.id), |(group, id), _| revoke_agent_key(group, id));
}
