//! An item as it is stored.

use std::sync::Arc;

use muster_model::access::Actor;
use muster_model::items::{ItemError, ItemLock, LockKind, NORMAL_PRIORITY, Status};
use muster_model::{DateTime, ItemId, QueueId, VaultEntryId};
use serde::{Deserialize, Serialize};
use strum::{EnumCount, FromRepr, IntoStaticStr, VariantArray};

/// The start of the year 10000: later than any time that is accepted, so it can stand for none.
pub const NEVER: DateTime = DateTime::from_timestamp_secs(253_402_300_800).expect("it is in range");

/// The partitions of `items`. A shelf's place in this list is its number there, so add new ones last.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    EnumCount,
    FromRepr,
    IntoStaticStr,
    VariantArray,
)]
#[strum(serialize_all = "snake_case")]
#[repr(i16)]
pub enum Shelf {
    Ready,
    Locked,
    NotDue,
    InProgress,
    Processed,
    Failed,
    Abandoned,
}

impl Shelf {
    pub fn status(self) -> Status {
        match self {
            Self::Ready | Self::Locked | Self::NotDue => Status::New,
            Self::InProgress => Status::InProgress,
            Self::Processed => Status::Processed,
            Self::Failed => Status::Failed,
            Self::Abandoned => Status::Abandoned,
        }
    }

    pub fn is_new(self) -> bool {
        self.status() == Status::New
    }

    pub fn is_unfinished(self) -> bool {
        self.is_new() || self == Self::InProgress
    }

    pub fn matching(wanted: impl Fn(Status) -> bool) -> Vec<Self> {
        Self::VARIANTS.iter().copied().filter(|shelf| wanted(shelf.status())).collect()
    }

    pub fn table(self) -> String {
        format!("items_{}", <&str>::from(self))
    }
}

#[derive(Clone, Debug)]
pub struct Row {
    pub id: ItemId,
    pub queue: QueueId,
    pub status: Status,
    /// Where it was found, or last put. None for an item that is being added.
    pub shelf: Option<Shelf>,
    pub created_at: DateTime,
    pub updated_at: DateTime,
    pub deadline: Option<DateTime>,
    pub not_before: Option<DateTime>,
    pub priority: i32,
    pub attempt: i32,
    pub attempts_used: i32,
    pub max_attempts: i32,
    pub revision: i32,
    /// Bytes of data and output, before any encryption.
    pub size: usize,
    /// When it became ready; or, in progress and processed, when it was claimed.
    pub since: Option<DateTime>,
    /// The run that holds it, or that processed it.
    pub run: Option<Actor>,
    pub key: Option<VaultEntryId>,
    pub reference: Option<String>,
    pub tags: Vec<String>,
    pub progress: Option<String>,
    /// As stored, so its message is a JWE if it is `encrypted`.
    pub error: Option<ItemError>,
    pub locks: Option<Box<Locks>>,
    /// As stored, so a JWE if there is a `key`.
    pub output: Option<Arc<str>>,
    /// As stored. None if it was not loaded.
    pub data: Option<Arc<str>>,
}

/// The locks that were taken as such. An attempt's own write lock is implied by its run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Locks {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub read: Option<Lock>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub write: Option<Lock>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Lock {
    pub owner: Actor,
    pub since: DateTime,
    pub until: Option<DateTime>,
    /// It was taken by collecting a new item, which its run therefore holds. Only one run does.
    pub holds: bool,
}

impl Locks {
    pub fn slot(&mut self, kind: LockKind) -> &mut Option<Lock> {
        match kind {
            LockKind::Read => &mut self.read,
            LockKind::Write => &mut self.write,
        }
    }
}

impl Row {
    pub fn taken_locks(&self) -> impl Iterator<Item = &Lock> {
        self.locks.iter().flat_map(|locks| locks.read.iter().chain(&locks.write))
    }

    pub fn taken_lock(&self, kind: LockKind) -> Option<&Lock> {
        let locks = self.locks.as_ref()?;
        match kind {
            LockKind::Read => locks.read.as_ref(),
            LockKind::Write => locks.write.as_ref(),
        }
    }

    /// The lock in force, be it taken as such or implied by an attempt.
    pub fn lock(&self, kind: LockKind) -> Option<ItemLock> {
        let taken = self.taken_lock(kind);
        taken
            .map(|lock| ItemLock {
                owner: lock.owner.clone(),
                since: lock.since,
                until: lock.until,
            })
            .or_else(|| {
                let holder = self.holder().filter(|_| kind == LockKind::Write)?;
                Some(ItemLock { owner: holder.clone(), since: self.since?, until: None })
            })
    }

    /// The owner of the lock, if that is not `actor`.
    pub fn locked_against(&self, kind: LockKind, actor: &Actor) -> Option<Actor> {
        self.lock(kind).map(|lock| lock.owner).filter(|owner| !owner.is(actor))
    }

    /// The run whose attempt is open.
    pub fn holder(&self) -> Option<&Actor> {
        self.run.as_ref().filter(|_| self.status == Status::InProgress)
    }

    /// If so, its unique reference stays taken, or a second import would have the work done again.
    pub fn may_have_been_done(&self) -> bool {
        self.status.may_have_been_done(self.error.as_ref()) || self.collector().is_some()
    }

    /// The run that holds it by having collected it.
    pub fn collector(&self) -> Option<&Actor> {
        self.taken_locks().find(|lock| lock.holds).map(|lock| &lock.owner)
    }

    /// The output's share of `size`.
    pub fn output_bytes(&self) -> usize {
        let stored = self.output.as_deref().unwrap_or_default();
        match self.key {
            // The fourth part of a JWE is its text, in base64.
            Some(_) => stored.split('.').nth(3).map_or(0, |text| text.len() * 3 / 4),
            None => stored.len(),
        }
    }

    pub fn set_lock(&mut self, kind: LockKind, lock: Option<Lock>) {
        *self.locks.get_or_insert_default().slot(kind) = lock;
        self.keep_locks(|_| true);
    }

    pub fn keep_locks(&mut self, mut keep: impl FnMut(&mut Lock) -> bool) {
        let Some(locks) = &mut self.locks else { return };
        locks.read.take_if(|lock| !keep(lock));
        locks.write.take_if(|lock| !keep(lock));
        self.locks.take_if(|locks| **locks == Locks::default());
    }

    /// Drops the locks that have lapsed, and says where the item belongs at `now`.
    pub fn settle(&mut self, now: DateTime) -> Shelf {
        let is_new = self.status == Status::New;
        self.keep_locks(|lock| {
            lock.holds &= is_new;
            lock.until.is_none_or(|until| until > now)
        });
        match self.status {
            Status::New if self.not_before.is_some_and(|due| due > now) => Shelf::NotDue,
            Status::New if self.locks.is_some() => Shelf::Locked,
            Status::New => Shelf::Ready,
            Status::InProgress => Shelf::InProgress,
            Status::Processed => Shelf::Processed,
            Status::Failed => Shelf::Failed,
            Status::Abandoned => Shelf::Abandoned,
        }
    }

    /// See the column of that name.
    pub fn is_plain(&self) -> bool {
        self.shelf == Some(Shelf::Ready)
            && self.progress.is_none()
            && (self.priority, self.deadline, self.updated_at)
                == (NORMAL_PRIORITY, None, self.created_at)
    }

    /// When time alone will next change what can be done with it.
    pub fn wake_at(&self, now: DateTime) -> Option<DateTime> {
        let due = self.not_before.filter(|&due| due > now && self.status != Status::Processed);
        self.taken_locks().filter_map(|lock| lock.until).chain(due).min()
    }
}
