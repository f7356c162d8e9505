//! Raising an alert, in the transaction of whatever caused it.

use muster_model::alerts::AlertKind;
use muster_model::notices::Topic;
use muster_model::{ConditionId, Result};
use sea_orm::ConnectionTrait;

use crate::database::sql;
use crate::write::Write;

/// Long enough for the back-offs between five quick failures, so that a robot which always fails
/// is one alert: its condition's suspension.
const CONDITION_GATHERS_S: f64 = 30.0;
/// Long enough for the events of one mishap to be counted together.
const GATHERS_S: f64 = 2.0;

pub(crate) struct Event {
    kind: AlertKind,
    subject: String,
    message: String,
    count: i64,
    condition: Option<ConditionId>,
}

impl Event {
    pub fn new(kind: AlertKind, subject: &str, message: String) -> Self {
        Self { kind, subject: subject.to_owned(), message, count: 1, condition: None }
    }

    pub fn times(self, count: i64) -> Self {
        Self { count, ..self }
    }

    /// For the end of a run that this condition started.
    pub fn of_condition(self, condition: Option<ConditionId>) -> Self {
        Self { condition, ..self }
    }
}

/// An account is reported once each time it goes offline, so one more is news even just after a send.
const CLOSE_OLD: &str = "
    UPDATE alerts SET likeness = NULL
    WHERE workspace_id = $1 AND likeness = $2
      AND (first_at < clock() - interval '15 minutes' OR kind = 'account_offline' AND send_at IS NULL)";
const RAISE: &str = "
    INSERT INTO alerts (workspace_id, likeness, kind, subject, message, count, send_at)
    VALUES ($1, $2, $3, $4, $5, $6, clock() + $7 * interval '1 second')
    ON CONFLICT (workspace_id, likeness) DO UPDATE
    SET count = alerts.count + excluded.count, message = excluded.message, last_at = clock()";

/// Within a quarter of an hour of an alike event, it only adds to that alert's count.
pub(crate) async fn raise(write: &mut Write, event: Event) -> Result<()> {
    let Event { kind, subject, message, count, condition } = event;
    let (likeness, gathers) = match condition {
        // Each suspension needs a person anew.
        _ if kind == AlertKind::ConditionSuspended => (None, 0.0),
        Some(id) => (Some(of_condition(kind, id)), CONDITION_GATHERS_S),
        None => (Some(format!("{kind} {subject}")), GATHERS_S),
    };
    write.tx.execute_raw(sql(CLOSE_OLD, [write.workspace.into(), likeness.clone().into()])).await?;
    let values = [
        write.workspace.into(),
        likeness.into(),
        kind.into(),
        subject.into(),
        message.into(),
        count.into(),
        gathers.into(),
    ];
    write.tx.execute_raw(sql(RAISE, values)).await?;
    write.notify(Topic::Alerts);
    Ok(())
}

/// Takes back the unsent alerts about a condition's runs, for which its suspension now speaks.
pub(crate) async fn withdraw(write: &Write, condition: ConditionId) -> Result<()> {
    let unsent = "DELETE FROM alerts
                  WHERE workspace_id = $1 AND likeness = ANY ($2) AND send_at IS NOT NULL";
    let alike =
        [AlertKind::RunFailed, AlertKind::RunLost].map(|kind| of_condition(kind, condition));
    write.tx.execute_raw(sql(unsent, [write.workspace.into(), alike.to_vec().into()])).await?;
    Ok(())
}

fn of_condition(kind: AlertKind, condition: ConditionId) -> String {
    format!("{kind}/{condition}")
}
