//! Wakes the one agent that a change concerns.
//!
//! A busy queue publishes thousands of notices a second. If each waiting agent listened for
//! itself, every one of them would wake every agent.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use muster_model::notices::Topic;
use muster_model::{AccountId, Result};
use sea_orm::{ColumnTrait, EntityTrait, ExprTrait, QueryFilter, QuerySelect};
use tokio::sync::watch;

use crate::tables::runs::{self, Column};
use crate::{Changes, Engine, Subscription};

/// One for each server.
#[derive(Default)]
pub struct Wakeups(OnceLock<Arc<Senders>>);

#[derive(Default)]
struct Senders(Mutex<HashMap<AccountId, watch::Sender<()>>>);

impl Wakeups {
    /// Changes whenever the account may have new orders, or its key may have been revoked.
    pub(super) fn of_account(&self, engine: &Engine, account: AccountId) -> watch::Receiver<()> {
        let senders = self.0.get_or_init(|| {
            let senders = Arc::<Senders>::default();
            let runs =
                engine.subscribe_to(|notice| matches!(notice.topic, Topic::Run(_) | Topic::Access));
            let pass_on = pass_on(engine.clone(), runs, senders.clone());
            tokio::spawn(engine.shared.stopping.clone().run_until_cancelled_owned(pass_on));
            senders
        });
        let mut senders = senders.0.lock().unwrap_or_else(PoisonError::into_inner);
        senders.entry(account).or_default().subscribe()
    }
}

async fn pass_on(engine: Engine, mut subscription: Subscription, senders: Arc<Senders>) {
    loop {
        let changes = subscription.next().await;
        let concerned = engine.while_reachable(concerned(&engine, &changes)).await.flatten();
        let senders = senders.0.lock().unwrap_or_else(PoisonError::into_inner);
        let wake = |sender: &watch::Sender<()>| sender.send_replace(());
        let rights_changed = changes.notices.iter().any(|notice| notice.topic == Topic::Access);
        match concerned {
            Ok(accounts) if !rights_changed => {
                accounts.iter().filter_map(|id| senders.get(id)).for_each(wake)
            }
            _ => senders.values().for_each(wake),
        }
    }
}

async fn concerned(engine: &Engine, changes: &Changes) -> Result<Vec<AccountId>> {
    let changed = changes.notices.iter().filter_map(|notice| match notice.topic {
        Topic::Run(id) => Some(id),
        _ => None,
    });
    let changed: Vec<_> = changed.collect();
    if changed.is_empty() && !changes.anything {
        return Ok(Vec::new());
    }
    let mut which = Column::Id.is_in(changed);
    if changes.anything {
        which = which.or(Column::EndedAt.is_null());
    }
    let found = runs::Entity::find().filter(which).filter(Column::AccountId.is_not_null());
    Ok(found.select_only().column(Column::AccountId).into_tuple().all(&engine.db).await?)
}
