//! The server's users.

use muster_model::access::Role;
use muster_model::people::{NewUser, Password, User, UserChange};

use super::{intro, role_field, standing};
use crate::pages::prelude::*;

server_functions! { |engine, caller|
    "users" fn users(query: Query) -> Page<User> { engine.users(caller, &query.paging()).await? }
    "create_user" fn create_user(user: NewUser) { engine.create_user(caller, user).await?; }
    "change_user" fn change_user(login: String, change: UserChange) { engine.change_user(caller, &login, change).await?; }
}

pub fn tab() -> AnyView {
    live(users, |data| {
        let row = |user: &User| {
            row![user.id;
                [text(&user.full_name).strong(), text("Server admin").class("tag").when(user.server_admin)],
                [text(&user.login)], [standing(user.disabled)], [relative(user.created_at)],
                [
                    button("Edit", on(user, edit)),
                    button("Reset password", on(user, reset_password)).when(user.id != boot(|boot| boot.profile.user.id)),
                    button(switch_label(!user.disabled), on(user, switch)),
                ],
            ]
        };
        parts([
            intro("Everyone who can sign in to this server.", || {
                vec![button("Create user", new_user).primary()]
            }),
            Table::new(
                "Users",
                &[wide("Name"), column("Login"), column("State"), column("Created"), ACTIONS],
            )
            .rows(move || data.read().items.iter().map(row).collect()),
            pager(move || data.read().next.clone()),
        ])
    })
}

fn server_admin_field(form: Form) -> AnyView {
    form.field("server_admin", "Server admin")
        .hint("Creates workspaces and users, and resets passwords.")
        .check()
}

fn new_user() {
    let fields = |form: Form| {
        parts([
            form.field("full_name", "Full name").text(),
            form.field("login", "Login").text(),
            form.field("password", "Password").password("new-password"),
            only_if(
                || may(Action::Administer),
                move || role_field(form, or_none("None in this workspace", variants::<Role>())),
            ),
            server_admin_field(form),
        ])
    };
    let role = if may(Action::Administer) { "viewer" } else { "" };
    Dialog::new("Create a user").values(values!["role" => role]).content(fields).ask(
        "Create",
        (),
        |(), form| {
            create_user(NewUser {
                login: form.get("login"),
                full_name: form.optional("full_name"),
                password: Some(Password(form.get("password"))),
                server_admin: form.flag("server_admin"),
                role: form.choice("role").ok(),
            })
        },
    );
}

fn edit(user: User) {
    Dialog::new(format!("Edit {}", user.login))
        .values(values!["full_name" => user.full_name, "server_admin" => user.server_admin])
        .content(|form| {
            parts([form.field("full_name", "Full name").text(), server_admin_field(form)])
        })
        .ask("Save", user, |user, form| {
            let (full_name, server_admin) =
                (Some(form.get("full_name")), Some(form.flag("server_admin")));
            change_user(
                user.login,
                UserChange {
                    full_name,
                    server_admin,
                    revision: Some(user.revision),
                    ..Default::default()
                },
            )
        });
}

fn reset_password(user: User) {
    Dialog::new(format!("Reset the password of {}", user.full_name))
        .says("This signs them out everywhere. Their tokens keep working.")
        .content(|form| form.field("password", "New password").password("new-password"))
        .ask("Reset password", user.login, |login, form| {
            change_user(
                login,
                UserChange { password: Some(Password(form.get("password"))), ..Default::default() },
            )
        });
}

fn switch(user: User) {
    let change = UserChange { disabled: Some(!user.disabled), ..Default::default() };
    if user.disabled {
        return act(change_user(user.login, change));
    }
    Dialog::new(format!("Disable {}?", user.full_name))
        .says("They are signed out at once, and their tokens stop working until they are enabled again.")
        .dangerous()
        .ask("Disable", (user.login, change), |(login, change), _| change_user(login, change));
}
