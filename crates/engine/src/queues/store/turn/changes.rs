//! Applying a rule's changes to the turn. This keeps the counts, the place where a claim starts and
//! the next wake-up right, so no rule needs to know of them.

use muster_model::RunId;
use muster_model::notices::Topic;

use super::Turn;
use crate::database::sql;
use crate::queues::rules::{Change, Plan, Row, Shelf};
use crate::queues::store::columns::Body;
use crate::runs::log;

impl Turn<'_> {
    /// Runs a rule, and applies the changes that it asks for. They are written when the turn is saved.
    pub fn decide<T>(&mut self, rule: impl FnOnce(&mut Plan) -> T) -> T {
        let mut plan = Plan {
            queue: &self.queue,
            now: self.now,
            keyring: &self.keyring,
            references: &self.references,
            last_time: self.state.at,
            spare_ids: self.cache.spare_ids.clone(),
            changes: Vec::new(),
        };
        let answer = rule(&mut plan);
        let Plan { last_time, spare_ids, changes, .. } = plan;
        self.cache.added += (spare_ids.start - self.cache.spare_ids.start) as usize;
        (self.state.at, self.cache.spare_ids) = (last_time, spare_ids);
        changes.into_iter().for_each(|change| self.apply(change));
        answer
    }

    fn apply(&mut self, change: Change) {
        let unsaved = &mut self.unsaved;
        match change {
            Change::Create { id, by, data } => {
                unsaved.bodies.push(Body { id, queue: self.queue.id, added_by: by, data });
            }
            Change::Put(row, shelf) => self.put(row, shelf),
            Change::Delete(row) => self.delete(&row),
            Change::SetData(id, data) => {
                let update = "UPDATE item_bodies SET data = $2 WHERE id = $1";
                unsaved.statements.push((sql(update, [id.into(), (&*data).into()]), Some(1)));
            }
            Change::AttachFile { id, name, bytes, stored } => {
                let insert = "
                    INSERT INTO item_files (item_id, name, bytes, attached_at, content) VALUES ($1, $2, $3, $4, $5)
                    ON CONFLICT (item_id, name)
                    DO UPDATE SET bytes = excluded.bytes, attached_at = excluded.attached_at, content = excluded.content";
                let values =
                    [id.into(), name.into(), (bytes as i64).into(), self.now.into(), stored.into()];
                unsaved.statements.push((sql(insert, values), Some(1)));
            }
            Change::RemoveFile(id, name) => {
                let delete = "DELETE FROM item_files WHERE item_id = $1 AND name = $2";
                unsaved.statements.push((sql(delete, [id.into(), name.into()]), Some(1)));
            }
            Change::Reference(reference, used) => {
                self.references.insert(reference.clone(), used);
                // A reference that is taken and freed again in one turn needs no write.
                if unsaved.references.remove(&reference).is_none() {
                    unsaved.references.insert(reference, used);
                }
            }
            Change::Event(entry) => {
                unsaved.events.push(*entry);
                self.changed = true;
            }
            Change::MarkRun { run, reported } => self.mark_run(run, reported),
            Change::Log(run, level, text) => {
                unsaved.log.push(log::Entry { run, level, text });
                self.write.notify(Topic::RunLog(run));
            }
            Change::Audit(actor, entry) => self.write.audit_as(&actor, *entry),
        }
    }

    fn put(&mut self, mut row: Box<Row>, shelf: Shelf) {
        if self.lift(&row) == Some(shelf) {
            self.unsaved.stayed.insert(shelf);
        }
        self.state.arrive(&row, shelf);
        self.state.next_wake = self.state.next_wake.into_iter().chain(row.wake_at(self.now)).min();
        self.empty_searches.retain(|search| !search.shelves.contains(&shelf));
        self.stale.insert(shelf);
        row.shelf = Some(shelf);
        if shelf == Shelf::Ready {
            self.cache.ready.offer(&row, self.state.on(&[shelf]) as usize);
        }
        self.rows.insert(row.id, Some(row));
    }

    fn delete(&mut self, row: &Row) {
        self.lift(row);
        row.shelf.into_iter().for_each(|shelf| self.state.leave(shelf));
        self.rows.insert(row.id, None);
        self.unsaved.deleted.push(row.id.0);
    }

    /// Returns the shelf on which the database has it.
    fn lift(&mut self, row: &Row) -> Option<Shelf> {
        match row.shelf {
            Some(Shelf::Ready) => {
                self.state.scan_start = self.cache.ready.remove(row).or(self.state.scan_start);
                // An edit may have taken its tags away.
                let has_tags = |row: &Row| !row.tags.is_empty();
                self.unsaved.moved_tags |= has_tags(row) || self.get(row.id).is_some_and(has_tags);
            }
            Some(Shelf::InProgress) => drop(self.cache.in_progress.remove(&row.id)),
            _ => {}
        }
        row.shelf.into_iter().for_each(|shelf| self.stale.insert(shelf));
        self.matches = None;
        self.changed = true;
        *self.unsaved.moved.entry(row.id).or_insert(row.shelf)
    }

    fn mark_run(&mut self, run: RunId, reported: bool) {
        let state = self.runs.entry(run).or_default();
        if !state.took || (reported && !state.reported) {
            (state.took, state.reported) = (true, state.reported || reported);
            let update = "UPDATE run_queues SET took = true, reported = reported OR $3 WHERE run_id = $1 AND queue_id = $2";
            let update = sql(update, [run.into(), self.queue.id.into(), reported.into()]);
            self.unsaved.statements.push((update, None));
        }
    }
}
