//! A change, its audit entries and its request key commit together. Its notices follow.

use std::collections::HashSet;

use muster_model::access::{Actor, ActorKind};
use muster_model::notices::{Notice, Topic};
use muster_model::{Error, Result, WorkspaceId, check};
use sea_orm::{
    ActiveValue::Set, ColumnTrait, ConnectionTrait, EntityTrait, QueryFilter, QueryOrder,
};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use crate::database::Mutex;
use crate::leased::LEASE;
use crate::request_keys::RequestKey;
use crate::tables::audit_entries;
use crate::transaction::{Plans, Transaction};
use crate::{Caller, Engine, people};

/// An open transaction. Dropping it changes nothing.
///
/// While one is open, read through its `tx` and never through the pool: enough requests that each
/// held one connection and wanted a second would block each other.
pub(crate) struct Write {
    pub tx: Transaction,
    pub workspace: WorkspaceId,
    pub actor: Actor,
    pub engine: Engine,
    /// Whoever asked for it. Its rights are checked again at the commit.
    caller: Option<Caller>,
    request: Option<RequestKey>,
    topics: HashSet<Topic>,
    serves_waiters: bool,
    entries: Vec<audit_entries::ActiveModel>,
    afterwards: Vec<Box<dyn FnOnce() + Send + Sync>>,
}

pub(crate) enum Start<T> {
    Fresh(Box<Write>),
    /// The request took effect before, and this is what it passed to [`Write::commit`].
    Resent(T),
}

/// One entry for the audit log. It must hold no secret and no item's content.
#[derive(Default)]
pub(crate) struct Audit {
    /// A noun and a verb, such as `queue.changed`.
    action: &'static str,
    /// The name of what was changed.
    subject: String,
    before: Option<serde_json::Value>,
    after: Option<serde_json::Value>,
    reason: Option<String>,
}

impl Audit {
    pub fn new(action: &'static str, subject: impl ToString) -> Self {
        Self { action, subject: subject.to_string(), ..Self::default() }
    }

    pub fn before(self, state: &impl Serialize) -> Self {
        Self { before: serde_json::to_value(state).ok(), ..self }
    }

    pub fn after(self, state: &impl Serialize) -> Self {
        Self { after: serde_json::to_value(state).ok(), ..self }
    }

    pub fn reason(self, reason: Option<String>) -> Self {
        Self { reason, ..self }
    }
}

impl Engine {
    /// Begins the write that a caller asked for, unless its key shows that it is a resend.
    pub(crate) async fn write<T: DeserializeOwned>(&self, caller: &Caller) -> Result<Start<T>> {
        let start = self.write_planned(caller, Plans::ForEachCall).await?;
        if matches!(start, Start::Resent(_)) {
            // The original may have changed access, and been cut off before it had waited.
            tokio::time::sleep(LEASE).await;
        }
        Ok(start)
    }

    /// Like [`Self::write`], for one that changes no access.
    pub(crate) async fn write_planned<T: DeserializeOwned>(
        &self,
        caller: &Caller,
        plans: Plans,
    ) -> Result<Start<T>> {
        let tx = self.begin(plans).await?;
        let mut write = Write::new(self, tx, caller.workspace(), caller.actor().clone());
        write.caller = Some(caller.clone());
        if let Some(request) = caller.request() {
            // A resend that overlaps its original waits here for the outcome.
            write.tx.execute_raw(Mutex::RequestKey.lock_text(&request.key)).await?;
            if let Some(answer) = request.recall(&write.tx).await? {
                return Ok(Start::Resent(answer));
            }
            write.request = Some(request.clone());
        }
        Ok(Start::Fresh(Box::new(write)))
    }

    /// Begins a write of Muster's own, such as a step of the worker.
    pub(crate) async fn own_write(&self, workspace: WorkspaceId) -> Result<Write> {
        self.write_as(workspace, Actor::system("Muster")).await
    }

    pub(crate) async fn write_as(&self, workspace: WorkspaceId, actor: Actor) -> Result<Write> {
        Ok(Write::new(self, self.begin(Plans::ForEachCall).await?, workspace, actor))
    }

    pub(crate) async fn begin(&self, plans: Plans) -> Result<Transaction> {
        Ok(Transaction::begin(self.db.get_postgres_connection_pool(), plans).await?)
    }
}

impl Write {
    pub fn new(engine: &Engine, tx: Transaction, workspace: WorkspaceId, actor: Actor) -> Self {
        Self {
            tx,
            workspace,
            actor,
            engine: engine.clone(),
            caller: None,
            request: None,
            topics: HashSet::new(),
            serves_waiters: false,
            entries: Vec::new(),
            afterwards: Vec::new(),
        }
    }

    /// Refuses an edit of an older revision, and names who last changed the `kind` called `name`.
    pub async fn require_revision(
        &self,
        edited: Option<i64>,
        stored: i64,
        kind: &str,
        name: &str,
    ) -> Result<()> {
        use audit_entries::Column;
        let Err(conflict) = check::revision(edited, stored) else { return Ok(()) };
        let edits = ["created", "changed", "value_changed", "publishers_changed"]
            .map(|verb| format!("{kind}.{verb}"));
        let last = audit_entries::Entity::find()
            .filter(Column::WorkspaceId.eq(self.workspace))
            .filter(Column::Action.is_in(edits))
            .filter(Column::Subject.eq(name))
            .order_by_desc(Column::Id)
            .one(&self.tx)
            .await?;
        let editor = last.and_then(|entry| serde_json::from_value(entry.actor).ok());
        Err(people::naming_editor(&self.tx, conflict, editor).await?)
    }

    pub fn is_audited(&self) -> bool {
        !self.entries.is_empty()
    }

    pub fn notify(&mut self, topic: Topic) {
        self.topics.insert(topic);
    }

    /// For the server's log, which must not tell of what was rolled back.
    pub fn once_committed(&mut self, tell: impl FnOnce() + Send + Sync + 'static) {
        self.afterwards.push(Box::new(tell));
    }

    /// Says that this server's waiters have seen the change, so its notices need not wake them.
    pub fn serves_waiters(&mut self) {
        self.serves_waiters = true;
    }

    pub fn audit(&mut self, entry: Audit) {
        self.audit_as(&self.actor.clone(), entry);
    }

    /// What runs and agents do is their daily work, which the audit log leaves out.
    pub fn audit_as(&mut self, actor: &Actor, entry: Audit) {
        if matches!(actor.kind, ActorKind::Run | ActorKind::Agent) {
            return;
        }
        self.entries.push(audit_entries::ActiveModel {
            workspace_id: Set(self.workspace),
            actor: Set(json!(actor)),
            action: Set(entry.action.to_owned()),
            subject: Set(entry.subject),
            before: Set(entry.before),
            after: Set(entry.after),
            reason: Set(entry.reason),
            ..Default::default()
        });
    }

    /// Commits a step of a request that has not yet taken effect, so its key stays unused.
    pub async fn commit_unanswered(mut self) -> Result<()> {
        self.request = None;
        self.commit(&()).await
    }

    /// `answer` is what a resend gets back as [`Start::Resent`]: ids, never content or tokens.
    pub async fn commit(self, answer: &(impl Serialize + Sync)) -> Result<()> {
        let Self {
            tx,
            workspace,
            engine,
            caller,
            request,
            topics,
            serves_waiters,
            entries,
            afterwards,
            ..
        } = self;
        if let Some(request) = request {
            request.remember(&tx, serde_json::to_string(answer).map_err(Error::internal)?).await?;
        }
        // A statement takes at most 65,535 values.
        for entries in entries.chunks(5_000) {
            audit_entries::Entity::insert_many(entries.to_vec())
                .exec_without_returning(&tx)
                .await?;
        }
        let changes_access = topics.contains(&Topic::Access);
        // The write may have waited long for a lock. One that changes access may have revoked its
        // own caller, which is allowed, so it asks on a connection that does not see that yet.
        match &caller {
            Some(caller) if changes_access => {
                engine.require_rights_kept(&engine.shared.vital, caller).await?
            }
            Some(caller) => engine.require_rights_kept(&tx, caller).await?,
            None => {}
        }
        let commit = async move {
            let committed = engine.while_reachable(tx.commit()).await.and_then(|done| Ok(done?));
            for topic in topics {
                engine.shared.hub.publish_as(Notice { workspace, topic }, !serves_waiters);
            }
            committed.inspect(|()| afterwards.into_iter().for_each(|tell| tell()))
        };
        // A task of its own, so that a caller who leaves during the commit loses no notice. A lane
        // never leaves.
        match serves_waiters {
            true => commit.await?,
            false => tokio::spawn(commit).await.map_err(Error::internal)??,
        }
        if changes_access {
            tokio::time::sleep(LEASE).await;
        }
        Ok(())
    }
}
