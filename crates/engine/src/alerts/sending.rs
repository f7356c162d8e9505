//! Sends alerts as Standard Webhooks: signed, and at least once.

use std::time::Duration;

use aws_lc_rs::hmac;
use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use chrono::TimeDelta;
use muster_model::alerts::{DeliveryState, DeliveryTry};
use muster_model::notices::Topic;
use muster_model::{DateTime, Error, Result};
use reqwest::{Client, StatusCode, header, redirect};
use sea_orm::{ActiveModelTrait, ActiveValue::Set, ConnectionTrait, EntityTrait};
use serde_json::json;

use super::describe;
use super::destination::PublicOnly;
use crate::Engine;
use crate::database::{self, one_row, sql};
use crate::runs::stored;
use crate::tables::{alerts, deliveries, webhooks};

const ANSWER_WITHIN: Duration = Duration::from_secs(15);
/// The pause after each failed try. They add up to about a day.
const RETRY_S: [i64; 8] = [5, 30, 300, 1_800, 7_200, 18_000, 28_800, 36_000];

const ADDRESS: &str = "
    WITH due AS (UPDATE alerts SET send_at = NULL WHERE send_at <= (SELECT clock()) RETURNING *)
    INSERT INTO deliveries (alert_id, webhook_id)
    SELECT a.id, w.id FROM due a JOIN webhooks w USING (workspace_id)
    WHERE w.enabled AND (w.kinds = '{}' OR a.kind = ANY (w.kinds))";
/// Putting off the next try claims it. If this server dies meanwhile, another then makes it.
const CLAIM: &str = "
    UPDATE deliveries SET next_try_at = clock() + interval '1 minute' WHERE id = ANY (ARRAY(
        SELECT d.id FROM deliveries d JOIN webhooks w ON w.id = d.webhook_id
        WHERE w.enabled AND d.next_try_at <= (SELECT clock())
        ORDER BY d.next_try_at LIMIT 32 FOR UPDATE OF d SKIP LOCKED))
    RETURNING *";
const NEXT: &str = "
    SELECT clock(), least((SELECT min(send_at) FROM alerts),
        (SELECT min(next_try_at) FROM deliveries d JOIN webhooks w ON w.id = d.webhook_id WHERE w.enabled))";

impl Engine {
    /// Makes a batch of the tries that are due. Returns how long it is until the next.
    pub async fn send_alerts(&self) -> Result<Option<Duration>> {
        self.db.execute_raw(sql(ADDRESS, [])).await?;
        let due = deliveries::Entity::find().from_raw_sql(sql(CLAIM, [])).all(&self.db).await?;
        if !due.is_empty() {
            let http = &self.webhook_client()?;
            let tries = due.into_iter().map(|delivery| self.deliver(http, delivery));
            futures::future::join_all(tries).await.into_iter().collect::<Result<()>>()?;
        }
        let (now, next): (DateTime, Option<DateTime>) =
            one_row(&self.db, sql(NEXT, [])).await?.try_get_many_by_index()?;
        Ok(next.map(|at| (at - now).to_std().unwrap_or_default()))
    }

    /// A redirect or a proxy would lead to an address that nobody checked.
    fn webhook_client(&self) -> Result<Client> {
        let mut http = Client::builder()
            .user_agent(concat!("muster/", env!("CARGO_PKG_VERSION")))
            .tls_backend_preconfigured(muster_tls::for_https().map_err(Error::internal)?)
            .timeout(ANSWER_WITHIN)
            .redirect(redirect::Policy::none())
            .no_proxy();
        if !self.shared.settings.allow_private_webhooks {
            http = http.dns_resolver(PublicOnly);
        }
        http.build().map_err(Error::internal)
    }

    async fn deliver(&self, http: &Client, delivery: deliveries::Model) -> Result<()> {
        let webhook = webhooks::Entity::find_by_id(delivery.webhook_id).one(&self.db).await?;
        let alert = alerts::Entity::find_by_id(delivery.alert_id).one(&self.db).await?;
        let Some((webhook, alert)) = webhook.zip(alert) else { return Ok(()) };
        let at = database::now(&self.db).await?;
        let answer = self.post_alert(http, &webhook, alert, at).await;

        let mut tries: Vec<DeliveryTry> = stored(&delivery.tries)?;
        let (state, pause) = match (&answer, RETRY_S.get(tries.len())) {
            (Ok(status), _) if status.is_success() => (DeliveryState::Delivered, None),
            (Ok(StatusCode::GONE), _) | (_, None) => (DeliveryState::Failed, None),
            (_, Some(pause)) => (DeliveryState::Pending, Some(TimeDelta::seconds(*pause))),
        };
        let status = answer.as_ref().ok().map(StatusCode::as_u16);
        tries.push(DeliveryTry { at, status, error: answer.err() });
        let mut write = self.own_write(webhook.workspace_id).await?;
        let row = deliveries::ActiveModel {
            state: Set(state),
            tries: Set(json!(tries)),
            next_try_at: Set(pause.map(|pause| at + pause)),
            ..delivery.into()
        };
        row.update(&write.tx).await?;
        write.notify(Topic::Alerts);
        write.commit(&()).await
    }

    async fn post_alert(
        &self,
        http: &Client,
        webhook: &webhooks::Model,
        alert: alerts::Model,
        at: DateTime,
    ) -> Result<StatusCode, String> {
        // The server's settings may have changed since the webhook was saved.
        let url = self.webhook_url(&webhook.url).map_err(|error| error.detail)?;
        let id = format!("msg_{}_{}_{}", alert.first_at.timestamp(), alert.id, webhook.id);
        let body = json!({
            "type": format!("alert.{}", alert.kind),
            "timestamp": alert.first_at,
            "data": describe(alert),
        });
        let (body, time) = (body.to_string(), at.timestamp());
        let request = http
            .post(url)
            .header(header::CONTENT_TYPE, "application/json")
            .header("webhook-signature", sign(&self.signing_key(webhook), &id, time, &body))
            .header("webhook-id", id)
            .header("webhook-timestamp", time);
        request.body(body).send().await.map(|response| response.status()).map_err(|cause| {
            let cause: &dyn std::error::Error = &cause.without_url();
            let chain = std::iter::successors(Some(cause), |cause| cause.source());
            let root = chain.last().unwrap_or(cause);
            let refusal = muster_tls::refusal(root);
            refusal
                .map_or_else(|| root.to_string(), |it| format!("The receiver was refused: {it}."))
        })
    }
}

fn sign(key: &[u8], id: &str, time: i64, body: &str) -> String {
    let key = hmac::Key::new(hmac::HMAC_SHA256, key);
    let signature = hmac::sign(&key, format!("{id}.{time}.{body}").as_bytes());
    format!("v1,{}", BASE64_STANDARD.encode(signature))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_signature_matches_the_published_test_vector_of_standard_webhooks() {
        let key = BASE64_STANDARD.decode("MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw").unwrap();
        let body = r#"{"test": 2432232314}"#;
        let signature = sign(&key, "msg_p5jXN8AQM9LWM0D4loKWxJek", 1_614_265_330, body);
        assert_eq!(signature, "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE=");
    }
}
