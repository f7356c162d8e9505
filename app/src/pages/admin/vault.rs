//! The vault. A value goes in, and is never shown again.

use muster_model::access::Grantee;
#[cfg(feature = "ssr")]
use muster_model::vault::{NewVaultEntry, VaultChange};
use muster_model::vault::{VaultEntry, VaultKind};
use muster_model::{Error, Json, Result};
use serde_json::json;

use super::intro;
use crate::pages::grants;
use crate::pages::prelude::*;

const KINDS: [VaultKind; 4] = [VaultKind::Text, VaultKind::Login, VaultKind::Aes, VaultKind::Rsa];

server_functions! { |engine, caller|
    "vault" fn vault(query: Query) -> Page<VaultEntry> { engine.vault_entries(caller, &query.paging()).await? }
    "create_vault_entry" fn create_vault_entry(name: String, kind: VaultKind, value: Option<Secret>) {
        engine.create_vault_entry(caller, NewVaultEntry { name, kind, value: value.map(|value| value.0), grants: None }).await?;
    }
    "change_vault_entry" fn change_vault_entry(name: String, value: Option<Secret>, grants: Option<Vec<Grantee>>, revision: i64) {
        engine.change_vault_entry(caller, &name, VaultChange { value: value.map(|value| value.0), grants, revision: Some(revision) }).await?;
    }
    "delete_vault_entry" fn delete_vault_entry(name: String) { engine.delete_vault_entry(caller, &name).await? }
}

/// A server function's arguments must be printable, and this one prints nothing of itself.
#[derive(Clone, Serialize, Deserialize)]
pub struct Secret(Json);

impl std::fmt::Debug for Secret {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("Secret(…)")
    }
}

pub fn tab() -> AnyView {
    live(vault, |data| {
        let row = |entry: &VaultEntry| {
            row![entry.id;
                [text(&entry.name).strong()], [text(kind_title(entry.kind))], [grants::shown(&entry.grants, "Nobody")], [relative(entry.updated_at)],
                [
                    button("New value", on(entry, replace_value)).when(!entry.kind.is_key()),
                    button("Grants", on(entry, edit_grants)),
                    icon_button(icons::LuTrash2, "Delete", on(&entry.name, delete)),
                ],
            ]
        };
        parts([
            intro("Secrets for robots, and keys for encrypted queues.", || {
                vec![button("Add entry", create).primary()]
            }),
            Table::new(
                "Vault",
                &[column("Entry"), column("Kind"), wide("Granted to"), column("Changed"), ACTIONS],
            )
            .empty("The vault is empty", "Add a secret, then grant it to the robots that need it.")
            .rows(move || data.read().items.iter().map(row).collect()),
            pager(move || data.read().next.clone()),
        ])
    })
}

fn kind_title(kind: VaultKind) -> &'static str {
    match kind {
        VaultKind::Text => "Text secret",
        VaultKind::Login => "Login",
        VaultKind::Aes => "AES key",
        VaultKind::Rsa => "RSA key pair",
    }
}

fn value_fields(form: Form, kind: VaultKind) -> AnyView {
    match kind {
        VaultKind::Text => form.field("value", "Value").area(),
        VaultKind::Login => parts([
            form.field("username", "User name").text(),
            form.field("value", "Password").password("new-password"),
        ]),
        VaultKind::Aes => form
            .field("value", "Key")
            .hint("32 bytes in base64. Leave it empty to generate one.")
            .password("off"),
        VaultKind::Rsa => form
            .field("value", "Private key")
            .hint("In PEM. Leave it empty to generate one.")
            .area(),
    }
}

fn value(form: Form, kind: VaultKind) -> Result<Option<Secret>> {
    let value = match (kind, form.get("value")) {
        (_, typed) if typed.is_empty() && kind.is_key() => return Ok(None),
        (_, typed) if typed.is_empty() => return Err(Error::invalid("value", "This is required.")),
        (VaultKind::Login, typed) => json!({ "username": form.get("username"), "password": typed }),
        (_, typed) => json!(typed),
    };
    Ok(Json::from_value(&value).ok().map(Secret))
}

fn create() {
    let fields = |form: Form| {
        let kind = Signal::derive(move || {
            KINDS.iter().position(|kind| form.choice("kind") == Ok(*kind)).unwrap_or(0)
        });
        parts([
            form.field("name", "Name").text(),
            form.field("kind", "Kind")
                .select(KINDS.map(|kind| (kind.to_string(), kind_title(kind).to_owned())).into()),
            switch(kind, Box::new(move |index| value_fields(form, KINDS[index]))),
        ])
    };
    Dialog::new("Add a vault entry")
        .values(values!["kind" => VaultKind::Text])
        .content(fields)
        .ask("Add", (), |(), form| async move {
            let kind = form.choice("kind")?;
            create_vault_entry(form.get("name"), kind, value(form, kind)?).await
        });
}

fn replace_value(entry: VaultEntry) {
    let kind = entry.kind;
    Dialog::new(format!("A new value for “{}”", entry.name))
        .content(move |form| value_fields(form, kind))
        .ask("Save", entry, |entry, form| async move {
            change_vault_entry(entry.name, value(form, entry.kind)?, None, entry.revision).await
        });
}

fn edit_grants(entry: VaultEntry) {
    act(async move {
        let options = grants::options(grants::ANYONE, &entry.grants).await?;
        Dialog::new(format!("Who may use “{}”", entry.name))
            .says("A robot that is granted anything can then be published only by admins and its named publishers.")
            .values(values!["grants" => grants::value(&entry.grants)])
            .content(move |form| form.field("grants", "Granted to").checks(options.clone()))
            .ask("Save", entry, |entry, form| change_vault_entry(entry.name, None, Some(grants::ticked(form, "grants")), entry.revision));
        Ok(())
    });
}

fn delete(name: String) {
    Dialog::new(format!("Delete “{name}”?"))
        .says("Its value cannot be recovered.")
        .dangerous()
        .ask("Delete", name, |name, _| delete_vault_entry(name));
}
