//! The people of this workspace, and its settings.

use muster_model::access::Role;
use muster_model::check;
use muster_model::limits::NAME_CHARS;
use muster_model::people::{Member, Workspace, WorkspaceChange};

use super::{intro, role_field, standing};
use crate::pages::prelude::*;

server_functions! { |engine, caller|
    "members" fn members(query: Query) -> (Page<Member>, Workspace) {
        (engine.members(caller, &query.paging()).await?, engine.workspace(caller).await?)
    }
    "set_member" fn set_member(login: String, role: Role) { engine.set_member(caller, &login, muster_model::people::MemberChange { role }).await?; }
    "remove_member" fn remove_member(login: String) { engine.remove_member(caller, &login).await? }
    "change_workspace" fn change_workspace(change: WorkspaceChange) { engine.change_workspace(caller, change).await?; }
}

pub fn tab() -> AnyView {
    live(members, |data| {
        let row = |member: &Member| {
            row![member.login;
                [text(&member.full_name).strong()], [text(&member.login)], [text(sentence(member.role))],
                [standing(member.disabled)],
                [button("Change role", on(member, change_role)), button("Remove", on(member, remove))],
            ]
        };
        let columns = [wide("Name"), column("Login"), column("Role"), column("State"), ACTIONS];
        let settings =
            facts(move || vec![("Time zone of imports", text(&data.read().1.time_zone))]);
        parts([
            intro("Who may use this workspace, and for what.", || {
                vec![button("Add member", add).primary()]
            }),
            Table::new("Members", &columns)
                .rows(move || data.read().0.items.iter().map(row).collect()),
            pager(move || data.read().0.next.clone()),
            section_with(
                "Workspace",
                move || vec![button("Change time zone", on(&data.read().1, change_zone))],
                settings,
            ),
        ])
    })
}

fn add() {
    let fields = |form: Form| {
        let login =
            form.field("login", "Login").hint("Of an existing user. Server admins create users.");
        parts([login.text(), role_field(form, variants::<Role>())])
    };
    Dialog::new("Add a member").values(values!["role" => Role::Viewer]).content(fields).ask(
        "Add",
        (),
        |(), form| async move {
            set_member(check::name("login", &form.get("login"), NAME_CHARS)?, form.choice("role")?)
                .await
        },
    );
}

fn change_role(member: Member) {
    Dialog::new(format!("Change the role of {}", member.full_name))
        .values(values!["role" => member.role])
        .content(|form| role_field(form, variants::<Role>()))
        .ask("Save", member.login, |login, form| async move {
            set_member(login, form.choice("role")?).await
        });
}

fn remove(member: Member) {
    Dialog::new(format!("Remove {}?", member.full_name))
        .says("They lose access to this workspace at once, with their tokens and grants in it.")
        .dangerous()
        .ask("Remove", member.login, |login, _| remove_member(login));
}

fn change_zone(workspace: Workspace) {
    Dialog::new("Change the time zone")
        .values(values!["time_zone" => workspace.time_zone])
        .content(super::workspaces::zone_field)
        .ask("Save", workspace.revision, |revision, form| {
            change_workspace(WorkspaceChange {
                time_zone: form.get("time_zone"),
                revision: Some(revision),
            })
        });
}
