//! Alerts, and the webhooks that carry them.

use muster_model::WebhookId;
use muster_model::alerts::{Alert, AlertKind, Delivery, DeliveryState, Webhook, WebhookChange};

use super::{intro, standing};
use crate::pages::prelude::*;
use crate::pages::tokens;

server_functions! { |engine, caller|
    "alerts" fn alerts(query: Query) -> (Vec<Webhook>, Page<Alert>) {
        (engine.webhooks(caller, &Paging::most()).await?.items, engine.alerts(caller, &query.paging()).await?)
    }
    "create_webhook" fn create_webhook(change: WebhookChange) -> Option<String> { engine.create_webhook(caller, change).await?.secret }
    "change_webhook" fn change_webhook(id: WebhookId, change: WebhookChange) { engine.change_webhook(caller, id, change).await?; }
    "delete_webhook" fn delete_webhook(id: WebhookId) { engine.delete_webhook(caller, id).await? }
    "deliveries" fn deliveries(id: WebhookId) -> Vec<Delivery> { engine.webhook_deliveries(caller, id, &Paging::default()).await?.items }
}

pub fn tab() -> AnyView {
    live(alerts, |data| {
        let webhook = |hook: &Webhook| {
            let kinds: Vec<_> = hook.kinds.iter().map(sentence).collect();
            row![hook.id;
                [code(&hook.url)], [if kinds.is_empty() { muted("All") } else { tags(&kinds) }], [standing(!hook.enabled)],
                [
                    button("Deliveries", on(&hook.id, show_deliveries)),
                    button("Edit", on(hook, edit)),
                    button(switch_label(hook.enabled), on(hook, switch)),
                    icon_button(icons::LuTrash2, "Delete", on(hook, delete)),
                ],
            ]
        };
        let alert = |alert: &Alert| row![alert.id; [relative(alert.last_at)], [text(sentence(alert.kind))], [text(&alert.subject).strong()], [text(&alert.message)], [text(figure(alert.count))]];
        let alerts = Table::new(
            "Alerts",
            &[column("When"), column("Kind"), column("Subject"), wide("Message"), numbers("Times")],
        )
        .empty("No alerts", "")
        .rows(move || data.read().1.items.iter().map(alert).collect());
        parts([
            intro("Muster posts each alert to these addresses, signed.", || {
                vec![button("Add webhook", create).primary()]
            }),
            Table::new("Webhooks", &[wide("Address"), column("Alerts"), column("State"), ACTIONS])
                .empty("No webhooks", "Add one to hear of failures without watching the console.")
                .rows(move || data.read().0.iter().map(webhook).collect()),
            section("Recent alerts", alerts),
            pager(move || data.read().1.next.clone()),
        ])
    })
}

fn fields(form: Form) -> AnyView {
    let kinds = form.field("kinds", "Alerts").hint("With none ticked it gets them all.");
    parts([form.field("url", "Address").text(), kinds.checks(variants::<AlertKind>())])
}

fn change(form: Form, revision: Option<i64>) -> WebhookChange {
    let kinds = form.ticked("kinds").iter().filter_map(|kind| kind.parse().ok()).collect();
    WebhookChange { url: Some(form.get("url")), kinds: Some(kinds), enabled: None, revision }
}

fn create() {
    Dialog::new("Add a webhook").content(fields).ask("Add", (), |(), form| async move {
        let secret = create_webhook(change(form, None)).await?.unwrap_or_default();
        tokens::reveal(
            "The webhook's secret",
            secret,
            "The receiver checks each alert's signature with it.",
        );
        Ok(())
    });
}

fn edit(hook: Webhook) {
    let kinds: Vec<_> = hook.kinds.iter().map(AlertKind::to_string).collect();
    Dialog::new("Edit the webhook")
        .values(values!["url" => hook.url, "kinds" => kinds.join("\n")])
        .content(fields)
        .ask("Save", hook, |hook, form| change_webhook(hook.id, change(form, Some(hook.revision))));
}

fn switch(hook: Webhook) {
    act(change_webhook(
        hook.id,
        WebhookChange { enabled: Some(!hook.enabled), ..Default::default() },
    ));
}

fn delete(hook: Webhook) {
    Dialog::new("Delete the webhook?")
        .says(format!("{} gets no more alerts.", hook.url))
        .dangerous()
        .ask("Delete", hook.id, |id, _| delete_webhook(id));
}

fn show_deliveries(id: WebhookId) {
    let row = |delivery: &Delivery| {
        let tone = match delivery.state {
            DeliveryState::Pending => Tone::Warning,
            DeliveryState::Delivered => Tone::Good,
            DeliveryState::Failed => Tone::Bad,
        };
        let last = delivery.tries.last().and_then(|last| {
            last.error.clone().or(last.status.map(|status| format!("HTTP {status}")))
        });
        row![delivery.id;
            [relative(delivery.alert.last_at)], [text(sentence(delivery.alert.kind))], [badge(tone, sentence(delivery.state))],
            [or_dash(last.map(text))], [text(delivery.tries.len())],
        ]
    };
    act(async move {
        let rows: Vec<_> = deliveries(id).await?.iter().map(row).collect();
        let table = Table::new(
            "Deliveries",
            &[
                column("When"),
                column("Alert"),
                column("State"),
                wide("Last answer"),
                numbers("Tries"),
            ],
        );
        Dialog::new("Recent deliveries")
            .listing(table.empty("Nothing has been sent yet", ""), rows)
            .open();
        Ok(())
    });
}
