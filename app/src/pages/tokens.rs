//! Tokens, as one's profile and the administration both show them.

use muster_model::TokenId;
use muster_model::people::{NewToken, Token, TokenState};

use super::admin::{called, person};
use super::prelude::*;

server_functions! { |engine, caller|
    "tokens" pub fn tokens(all: bool, query: Query) -> Page<Token> {
        let Paging { limit, cursor } = query.paging();
        engine.tokens(caller, muster_model::people::TokenQuery { all, limit, cursor }).await?
    }
    "create_token" fn create_token(token: NewToken) -> String { engine.create_token(caller, token).await?.token }
    "revoke_token" fn revoke_token(id: TokenId) { engine.revoke_token(caller, id).await? }
}

pub fn table(tokens: RwSignal<Page<Token>>) -> AnyView {
    let row = |token: &Token| {
        let state = match token.state {
            TokenState::Active => badge(Tone::Good, "Active"),
            TokenState::Expired => badge(Tone::Plain, "Expired"),
            TokenState::OwnerDisabled => badge(Tone::Plain, "Owner disabled"),
        };
        row![token.id;
            [text(&token.name).strong()], [person(&token.owner.name, &token.owner_login)], [state], [relative(token.created_at)],
            [token.expires_at.map_or_else(|| muted("Never"), until)],
            [button(revoke_label(token), on(token, revoke))],
        ]
    };
    let table = Table::new(
        "Tokens",
        &[
            wide("Token"),
            column("Owner"),
            column("State"),
            column("Created"),
            column("Expires"),
            ACTIONS,
        ],
    )
    .empty("No tokens", "A token lets a script or the muster command act in this workspace.")
    .rows(move || tokens.read().items.iter().map(row).collect());
    parts([table, pager(move || tokens.read().next.clone())])
}

/// For that service account, or without one, for oneself.
pub fn create(service_account: Option<String>) {
    let title = service_account
        .as_ref()
        .map_or("Create a token".into(), |name| format!("Create a token for “{name}”"));
    Dialog::new(title).content(fields).ask(
        "Create",
        service_account,
        |service_account, form| async move {
            let token = NewToken {
                name: form.get("name"),
                expires_at: form.time("expires_at")?,
                service_account,
            };
            reveal(
                "Your new token",
                create_token(token).await?,
                "Set it as MUSTER_TOKEN, or send it as a bearer token.",
            );
            Ok(())
        },
    );
}

/// Shows a secret that cannot be shown again.
pub fn reveal(title: &'static str, secret: String, usage: &str) {
    let content = move |_| {
        let copy = button(
            "Copy",
            on(&secret, |secret| {
                let _ = window().navigator().clipboard().write_text(&secret);
                announce("Copied.");
            }),
        );
        // Browsers offer the clipboard only over HTTPS and on localhost.
        arranged("secret", [code(&secret).view(), copy.when(window().is_secure_context()).view()])
    };
    Dialog::new(title)
        .says(format!("Copy it now: it is shown only this once. {usage}"))
        .content(content)
        .shown_once()
        .open();
}

fn revoke_label(token: &Token) -> &'static str {
    if token.state == TokenState::Expired { "Remove" } else { "Revoke" }
}

fn revoke(token: Token) {
    let label = revoke_label(&token);
    let follows = match token.state {
        TokenState::Expired => "It has expired, so this only takes it off the list.",
        _ => {
            "Whatever uses it is refused from now on, and so are the runs that were opened with it."
        }
    };
    let owner = called(&token.owner.name, &token.owner_login);
    Dialog::new(format!("{label} “{}”?", token.name))
        .says(format!("It belongs to {owner}. {follows}"))
        .dangerous()
        .ask(label, token.id, |id, _| revoke_token(id));
}

/// What any token or key is asked for.
pub fn fields(form: Form) -> AnyView {
    parts([
        form.field("name", "Name").hint("What it is for.").text(),
        form.field("expires_at", "Expires").hint("Leave it empty for never.").time(),
    ])
}
