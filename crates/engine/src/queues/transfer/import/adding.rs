//! The last step: adding a file's items to a queue, all in one turn, or saying what that would do.

use std::collections::HashSet;
use std::fs::File;
use std::hash::{BuildHasher, RandomState};

use muster_model::access::Action;
use muster_model::items::{BulkMode, NewItem};
use muster_model::queues::Queue;
use muster_model::transfer::{ImportOptions, Imported, ItemField, Mapping, NO_COLUMN};
use muster_model::{Code, Error, Result, limits};
use tokio::sync::mpsc;

use super::history;
use super::items::{self, Context, Finding, Schema};
use super::refusals::unreadable;
use super::report::Report;
use super::rows::{self, Rows};
use crate::queues::directory::named_queue;
use crate::queues::rules::add::Add;
use crate::queues::rules::schema;
use crate::queues::store::{Turn, Wanted, references};
use crate::tables::queues;
use crate::write::{Audit, Start};
use crate::zones::Zone;
use crate::{Caller, Engine};

const BATCH_ROWS: usize = 2_000;
const BATCH_BYTES: usize = 4 * limits::DATA_BYTES;

/// A file that is being turned into items.
struct Reading {
    batches: mpsc::Receiver<Result<Vec<Finding>>>,
    /// The same for the same rows in the same queue.
    digest: [u8; 32],
    options: ImportOptions,
    zone: Zone,
}

impl Engine {
    /// Refuses early what [`Self::import_items`] would refuse only after the whole upload.
    pub async fn check_import(&self, caller: &Caller, queue: &str) -> Result<()> {
        self.importable(caller, queue).await.map(drop)
    }

    /// The columns that were chosen for the queue's last import in the console.
    pub async fn import_mapping(&self, caller: &Caller, queue: &str) -> Result<Mapping> {
        history::mapping(&self.db, self.importable(caller, queue).await?.id).await
    }

    async fn importable(&self, caller: &Caller, queue: &str) -> Result<queues::Model> {
        caller.require(Action::Work)?;
        let queue = named_queue(&self.db, caller, queue).await?;
        queue.admit(caller)?;
        Ok(queue)
    }

    pub async fn import_items(
        &self,
        caller: &Caller,
        queue: &str,
        file: File,
        options: ImportOptions,
    ) -> Result<Imported> {
        let queue = self.importable(caller, queue).await?;
        if options.queue_id.is_some_and(|id| id != queue.id) {
            return Err(Queue::name_has_passed(&queue.name));
        }
        let zone = self.zone_of(caller).await?;
        let _room = self.room_for_long_work().await?;
        let own_options = options.clone();
        let rows = tokio::task::spawn_blocking(move || rows::read(&file, &own_options));
        let rows = rows.await.unwrap_or_else(|_| Err(damaged()))?;
        let parts = [&queue.id.0.to_be_bytes(), rows.spool.digest.as_ref()];
        let digest = self.shared.settings.master_key.derive("import", &parts);
        let context = Context {
            options: options.clone(),
            zone: zone.clone(),
            schema: Schema::new(queue.schema.as_deref()),
        };
        let reading = Reading { batches: read_in_background(rows, context), digest, options, zone };
        if reading.options.preview {
            let report = self.preview(&queue, reading).await?;
            self.require_still_admitted(caller, queue.id).await.map(|()| report)
        } else {
            self.add_rows(caller, &queue, reading).await
        }
    }

    async fn add_rows(
        &self,
        caller: &Caller,
        queue: &queues::Model,
        mut reading: Reading,
    ) -> Result<Imported> {
        let mut write = match self.write(caller).await? {
            Start::Fresh(write) => write,
            Start::Resent(counts) => return Ok(counts),
        };
        let mut turn = Turn::open(&mut write, queue.id, Wanted::default()).await?;
        // The queue's list may have changed while this waited for the turn.
        turn.queue.admit(caller)?;
        turn.load_keys(&[]).await?;
        turn.keyring.require(turn.queue.key_id)?;
        // This is asked under the queue's lock, so of two people with one file the second is asked too.
        let imported_before = history::latest(&turn.write.tx, queue.id, &reading.digest).await?;
        caller.confirm(Vec::from_iter(
            imported_before.iter().map(|it| history::repeating(it, &reading.zone)),
        ))?;
        let (mut report, needs_references) =
            (Report::default(), reading.needs_references(&turn.queue));
        while let Some(batch) = reading.batches.recv().await {
            let (rows, items): (Vec<_>, Vec<_>) = (report.take_items(batch?).into_iter())
                .map(|(row, item)| (row, require_reference(&item, needs_references).map(|()| item)))
                .unzip();
            let add = Add { items, mode: Some(BulkMode::Each), claimed: false };
            turn.reserve_ids(rows.len()).await?;
            references::load(&mut turn, add.references()).await?;
            for (row, outcome) in rows.into_iter().zip(turn.decide(|plan| add.apply(plan, caller))?)
            {
                report.count(row, outcome.map(drop));
            }
            if let Some(problem) =
                report.first_problem().filter(|_| reading.options.mode == BulkMode::AllOrNothing)
            {
                return Err(unreadable(problem));
            }
            turn.flush_and_forget().await?;
        }
        let name = turn.queue.name.clone();
        turn.close().await?;
        let report = Imported { imported_before, ..report.finish(false) };
        if report.added > 0 {
            history::record(&write.tx, caller, queue.id, &reading.digest, report.added).await?;
            if caller.is_in_console() {
                history::remember(&write.tx, queue.id, &reading.options.mapping()).await?;
            }
        }
        write.audit(
            Audit::new("items.imported", name).after(&serde_json::json!({ "added": report.added })),
        );
        // The problems may quote content, so a resend gets the answer without them.
        write.commit(&Imported { problems: Vec::new(), ..report.clone() }).await?;
        Ok(report)
    }

    /// Takes no lock, so the queue goes on working while a person looks.
    async fn preview(&self, queue: &queues::Model, mut reading: Reading) -> Result<Imported> {
        let settings = self.shared.directory.settings(&self.db, queue.id, queue.revision).await?;
        // Hashes stand for the references, to spare memory.
        let (hasher, mut used) = (RandomState::new(), HashSet::new());
        let (mut report, needs_references) =
            (Report::default(), reading.needs_references(&settings));
        while let Some(batch) = reading.batches.recv().await {
            let rows = report.take_items(batch?);
            let unique =
                |item: &NewItem| item.reference.clone().filter(|_| settings.unique_references);
            let references = rows.iter().filter_map(|(_, item)| unique(item)).collect();
            let taken = references::in_use(&self.db, queue.id, references).await?;
            used.extend(taken.iter().map(|reference| hasher.hash_one(reference)));
            for (row, item) in rows {
                let checked = require_reference(&item, needs_references)
                    .and_then(|()| schema::check(&settings, &item.data));
                if checked.is_err() {
                    report.count(row, checked);
                    continue;
                }
                let duplicate =
                    unique(&item).is_some_and(|reference| !used.insert(hasher.hash_one(reference)));
                report.count(
                    row,
                    if duplicate { Err(Error::new(Code::DuplicateReference, "")) } else { Ok(()) },
                );
                report.show(row, item, duplicate);
            }
        }
        let imported_before = history::latest(&self.db, queue.id, &reading.digest).await?;
        Ok(Imported { imported_before, ..report.finish(true) })
    }
}

impl Reading {
    fn needs_references(&self, queue: &queues::Model) -> bool {
        let waived =
            self.options.mapping().get(&ItemField::Reference).is_some_and(|name| name == NO_COLUMN);
        queue.unique_references && !waived
    }
}

/// Nothing would stop a row without a reference from going into a unique queue twice.
fn require_reference(item: &NewItem, is_needed: bool) -> Result<()> {
    if !is_needed || item.reference.is_some() {
        return Ok(());
    }
    let detail = "It has no reference, and this queue tells duplicates by theirs. Fill it in, or set \
                  `reference_column` to the column that identifies a row.";
    Err(Error::invalid("reference", detail))
}

/// For a panic in a reader, which would otherwise look like the end of the file.
fn damaged() -> Error {
    unreadable("The file is damaged.")
}

/// Makes the items on another thread, a little ahead of the database.
fn read_in_background(rows: Rows, context: Context) -> mpsc::Receiver<Result<Vec<Finding>>> {
    let (sender, batches) = mpsc::channel(1);
    tokio::task::spawn_blocking(move || {
        let send = |batch| {
            sender
                .blocking_send(batch)
                .map_err(|_| Error::new(Code::Conflict, "The import has ended."))
        };
        let (mut batch, mut bytes, mut total, mut columns) = (Vec::new(), 0, 0, 0);
        let mut found = |finding: Finding| {
            let size = match &finding {
                Finding::Item(_, item) => item.data.as_str().len(),
                Finding::Invalid(problem) => problem.cause.len().saturating_sub(limits::KEY_CHARS),
                Finding::Columns(all) => {
                    columns = all.len();
                    0
                }
                _ => 0,
            };
            // Each row costs time for every column, even for one that it leaves out.
            (bytes, total) = (bytes + size, total + size.max(columns) as u64);
            rows.limit.check(total)?;
            batch.push(finding);
            if batch.len() < BATCH_ROWS && bytes < BATCH_BYTES {
                return Ok(());
            }
            bytes = 0;
            send(Ok(std::mem::take(&mut batch)))
        };
        let reading = std::panic::AssertUnwindSafe(|| items::read(&rows, &context, &mut found));
        let read = std::panic::catch_unwind(reading).unwrap_or_else(|_| Err(damaged()));
        send(read.map(|()| batch))
    });
    batches
}
