//! A queue's state: its counts, and two bounds that spare a turn from scanning. Each turn that changes
//! anything appends one to the table `ledgers`.

use muster_model::items::Status;
use muster_model::queues::Counts;
use muster_model::{DateTime, Error, QueueId, Result};
use sea_orm::{ConnectionTrait, QueryResult};
use strum::EnumCount;

use super::Position;
use crate::database::sql;
use crate::queues::rules::{Row, Shelf};

#[derive(Clone, Debug)]
pub struct QueueState {
    /// The last time that was given out.
    pub at: DateTime,
    pub(super) counts: [i64; Shelf::COUNT],
    pub(super) processed: i64,
    pub(super) failed: i64,
    /// No item falls due, and no lock lapses, before this time.
    pub next_wake: Option<DateTime>,
    /// No ready item comes before this place. A claim starts there, past the dead entries of the index.
    pub(super) scan_start: Option<Position>,
}

impl QueueState {
    /// Joins each queue `q` to its newest state `l`.
    pub const JOIN: &str = "CROSS JOIN LATERAL (SELECT * FROM ledgers WHERE queue_id = q.id ORDER BY at DESC LIMIT 1) l";

    pub async fn create(db: &impl ConnectionTrait, queue: QueueId) -> Result<()> {
        let insert = "INSERT INTO ledgers (queue_id, at, counts, processed, failed) VALUES ($1, clock(), $2, 0, 0)";
        db.execute_raw(sql(insert, [queue.into(), vec![0_i64; Shelf::COUNT].into()])).await?;
        Ok(())
    }

    pub async fn latest(db: &impl ConnectionTrait, queue: QueueId) -> Result<Self> {
        let select = format!("SELECT l.* FROM queues q {} WHERE q.id = $1", Self::JOIN);
        let row = db.query_one_raw(sql(select, [queue.into()])).await?;
        Self::read(&row.ok_or_else(|| Error::not_found("such queue any more"))?)
    }

    pub fn read(row: &QueryResult) -> Result<Self> {
        let counts: Vec<i64> = row.try_get("", "counts")?;
        let scan_start = match row.try_get("", "front_priority")? {
            Some(priority) => Some(Position {
                priority,
                deadline: row.try_get("", "front_deadline")?,
                at: row.try_get("", "front_created_at")?,
            }),
            None => None,
        };
        Ok(Self {
            at: row.try_get("", "at")?,
            counts: counts
                .try_into()
                .map_err(|_| Error::internal("a queue's state has too few counts"))?,
            processed: row.try_get("", "processed")?,
            failed: row.try_get("", "failed")?,
            next_wake: row.try_get("", "next_wake")?,
            scan_start,
        })
    }

    pub fn on(&self, shelves: &[Shelf]) -> i64 {
        shelves.iter().map(|&shelf| self.counts[shelf as usize]).sum()
    }

    pub fn counts(&self) -> Counts {
        let on = |shelf| self.on(&[shelf]);
        Counts {
            new: self.on(&Shelf::matching(|status| status == Status::New)),
            ready: on(Shelf::Ready),
            locked: on(Shelf::Locked),
            not_due: on(Shelf::NotDue),
            in_progress: on(Shelf::InProgress),
            processed: on(Shelf::Processed),
            failed: on(Shelf::Failed),
            abandoned: on(Shelf::Abandoned),
        }
    }

    pub(super) fn leave(&mut self, shelf: Shelf) {
        self.counts[shelf as usize] -= 1;
        if self.on(&[Shelf::Ready]) == 0 {
            self.scan_start = None;
        }
    }

    /// Notes that `row` moves from its own shelf, if it has one, to `shelf`.
    pub(super) fn arrive(&mut self, row: &Row, shelf: Shelf) {
        if let Some(from) = row.shelf {
            self.leave(from);
        }
        self.counts[shelf as usize] += 1;
        match (row.shelf, shelf) {
            (_, Shelf::Ready) => {
                let position = Position::of(row, Default::default());
                if self.scan_start.is_none_or(|scan_start| position.precedes(&scan_start)) {
                    self.scan_start = Some(position);
                }
            }
            (Some(Shelf::Processed), _)
            | (Some(Shelf::Failed | Shelf::Abandoned), Shelf::Failed | Shelf::Abandoned) => {}
            (_, Shelf::Processed) => self.processed += 1,
            (_, Shelf::Failed | Shelf::Abandoned) => self.failed += 1,
            _ => {}
        }
    }
}
