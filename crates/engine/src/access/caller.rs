//! An authenticated caller. Only the engine can make one.

use std::sync::Arc;
use std::time::Instant;

use aws_lc_rs::digest;
use muster_model::access::{Action, Actor, ActorKind, Standing};
use muster_model::{
    Effect, Error, HostGroupId, Result, RobotId, RunId, UserId, WorkspaceId, limits,
};

use muster_model::runs::LogLevel;
use muster_model::{QueueId, VaultEntryId};
use sea_orm::FromQueryResult;

use crate::Engine;
use crate::leased::LEASE;
use crate::request_keys::RequestKey;

#[derive(Clone, Debug)]
pub struct Caller {
    pub(super) identity: Arc<Identity>,
    pub(super) request: Option<RequestKey>,
    /// The digest of the effects that the console showed. Other callers have none.
    pub(super) seen: Option<u64>,
    proof: Proof,
}

/// Made from the token or the session's id that the caller presented. The server stores neither.
#[derive(Clone, Copy)]
struct Proof([u8; 32]);

impl Proof {
    fn of(presented: &str) -> Self {
        // The prefix keeps it apart from the plain hash, which is stored.
        let mut digest = digest::Context::new(&digest::SHA256);
        digest.update(b"proof of ");
        digest.update(presented.as_bytes());
        Self(*digest.finish().as_ref().first_chunk().expect("a digest has 32 bytes"))
    }
}

impl std::fmt::Debug for Proof {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("Proof")
    }
}

#[derive(Debug)]
pub(super) struct Identity {
    pub credential: Credential,
    pub workspace: WorkspaceId,
    pub actor: Actor,
    pub standing: Standing,
    pub grantee: Option<Grantable>,
    pub grants: Grants,
    /// Set for a run that an agent serves, which has a log.
    pub log_level: Option<LogLevel>,
    pub host_group: Option<HostGroupId>,
    pub run_ended: bool,
    pub knows_secrets: bool,
    /// When the lookup of all this began.
    pub checked_at: Instant,
}

#[derive(Debug, FromQueryResult)]
pub(super) struct Grants {
    pub queues: Vec<i64>,
    pub entries: Vec<i64>,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Credential {
    TokenHash([u8; 32]),
    /// A change of password raises the user's epoch, which ends their sessions.
    Session {
        user: UserId,
        epoch: i64,
    },
}

/// Whose grants apply to a caller. An external run has its opener's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Grantable {
    Person(UserId),
    ServiceAccount(UserId),
    Robot(RobotId),
}

impl Caller {
    pub(super) fn new(identity: Arc<Identity>, presented: &str) -> Self {
        Self { identity, request: None, seen: None, proof: Proof::of(presented) }
    }

    #[cfg(test)]
    pub(crate) fn for_tests(kind: ActorKind, id: i64) -> Self {
        let role = muster_model::access::Role::Operator;
        let identity = Identity {
            credential: Credential::TokenHash([0; 32]),
            workspace: WorkspaceId(1),
            actor: Actor { kind, id, name: "sample".to_owned() },
            standing: if kind == ActorKind::Run {
                Standing::Run(role)
            } else {
                Standing::Person(role)
            },
            grantee: None,
            grants: Grants { queues: Vec::new(), entries: Vec::new() },
            log_level: None,
            host_group: None,
            run_ended: false,
            knows_secrets: false,
            checked_at: Instant::now(),
        };
        Self::new(Arc::new(identity), "")
    }

    pub(crate) fn proof(&self) -> &[u8; 32] {
        &self.proof.0
    }

    pub(super) fn with_identity(&self, identity: Arc<Identity>) -> Self {
        Self { identity, request: self.request.clone(), ..*self }
    }

    /// Whether it is a run that can read, or has read, a text or a login in the vault.
    pub(crate) fn knows_secrets(&self) -> bool {
        self.identity.knows_secrets
    }

    /// The same caller, who was shown the effects that have this [`Effect::digest`].
    pub fn having_seen(self, digest: u64) -> Self {
        Self { seen: Some(digest), ..self }
    }

    /// Refuses a change from the console, unless these are the effects that the person was shown.
    pub(crate) fn confirm(&self, effects: Vec<Effect>) -> Result<()> {
        match self.seen {
            Some(seen) if seen != Effect::digest(&effects) => Err(Error::unconfirmed(effects)),
            _ => Ok(()),
        }
    }

    /// Whether this is an action of a person in the console, which can ask them to confirm.
    pub(crate) fn is_in_console(&self) -> bool {
        self.seen.is_some()
    }

    /// Whether its rights were looked up so lately that no change of them can have been acknowledged.
    pub(crate) fn is_current(&self) -> bool {
        self.identity.checked_at.elapsed() < LEASE
    }

    pub fn workspace(&self) -> WorkspaceId {
        self.identity.workspace
    }

    pub fn actor(&self) -> &Actor {
        &self.identity.actor
    }

    pub fn standing(&self) -> Standing {
        self.identity.standing
    }

    pub fn require(&self, action: Action) -> Result<()> {
        if self.identity.run_ended {
            return Err(Error::run_ended());
        }
        self.standing().require(action)
    }

    /// The run that is calling, even if it has ended.
    pub fn run(&self) -> Option<RunId> {
        (self.actor().kind == ActorKind::Run).then_some(RunId(self.actor().id))
    }

    /// The person or service account that is calling.
    pub fn user(&self) -> Option<UserId> {
        matches!(self.actor().kind, ActorKind::User | ActorKind::ServiceAccount)
            .then_some(UserId(self.actor().id))
    }

    /// The group of the agent key that is calling.
    pub fn host_group(&self) -> Option<HostGroupId> {
        self.identity.host_group
    }

    /// None for someone who is signed in to the console.
    pub(crate) fn token_hash(&self) -> Option<[u8; 32]> {
        match self.identity.credential {
            Credential::TokenHash(hash) => Some(hash),
            Credential::Session { .. } => None,
        }
    }

    pub(crate) fn grantee(&self) -> Option<Grantable> {
        self.identity.grantee
    }

    pub(crate) fn was_granted_queue(&self, queue: QueueId) -> bool {
        self.identity.grants.queues.contains(&queue.0)
    }

    pub(crate) fn was_granted_entry(&self, entry: VaultEntryId) -> bool {
        self.identity.grants.entries.contains(&entry.0)
    }

    /// The level of the calling run's log, if it has one.
    pub fn log_level(&self) -> Option<LogLevel> {
        self.identity.log_level
    }

    /// The same caller without its request's key, for a read that a write makes on the way.
    pub(crate) fn unkeyed(&self) -> Self {
        Self { identity: self.identity.clone(), request: None, seen: None, proof: self.proof }
    }

    fn request_key(&self, key: &str, fingerprint: i64) -> RequestKey {
        let (Actor { kind, id, .. }, workspace) = (self.actor(), self.workspace());
        let key = match (kind, self.identity.credential) {
            // Runs send nearly all keys, and their ids need no workspace, so their prefix is shortest.
            (ActorKind::Run, _) => format!("{id} {key}"),
            // A form keeps its key until it is answered, and a person may change it meanwhile.
            (_, Credential::Session { .. }) => {
                format!("{kind}/{workspace}/{id}/{fingerprint:x} {key}")
            }
            _ => format!("{kind}/{workspace}/{id} {key}"),
        };
        RequestKey { key, fingerprint }
    }

    pub(crate) fn request(&self) -> Option<&RequestKey> {
        self.request.as_ref()
    }
}

impl Engine {
    /// The same caller, sending the request made of `parts` under an `Idempotency-Key`.
    pub fn keyed(&self, caller: Caller, key: &str, parts: &[&[u8]]) -> Result<Caller> {
        muster_model::check::filled("Idempotency-Key", key, limits::KEY_CHARS)?;
        let request = caller.request_key(key, self.fingerprint(parts));
        Ok(Caller { request: Some(request), ..caller })
    }

    /// The same caller, for a request that holds a password. Whoever had the database and the master
    /// key could test guesses against its usual fingerprint, far faster than against its Argon2 hash.
    pub(crate) fn sending_password(&self, caller: &Caller) -> Caller {
        let bound = |usual: &RequestKey| {
            let fingerprint = self.fingerprint(&[caller.proof(), &usual.fingerprint.to_be_bytes()]);
            let (_, key) = usual.key.split_once(' ').expect("a space follows the prefix");
            caller.request_key(key, fingerprint)
        };
        Caller { request: caller.request().map(bound), ..caller.clone() }
    }

    fn fingerprint(&self, parts: &[&[u8]]) -> i64 {
        let digest = self.shared.settings.master_key.derive("request", parts);
        i64::from_be_bytes(*digest.first_chunk().expect("a digest has 32 bytes"))
    }
}
