//! Changing an item by hand: its fields, its files, its fate.

use muster_model::items::{EventKind, ItemChange, Resolve, Status};
use muster_model::{Code, Error, Result, check, limits};

use super::act::Asker;
use super::{references, schema};
use crate::database::sql;
use crate::queues::store::{Row, Turn};

fn may_edit(asker: &Asker, row: &Row) -> Result<()> {
    if row.status == Status::Processed {
        return Err(Error::new(
            Code::Conflict,
            format!("Item {} is processed, so it no longer changes.", row.id),
        ));
    }
    asker.may_write(row)
}

fn record(turn: &mut Turn, asker: &Asker, mut row: Row, kind: EventKind, detail: Option<String>) {
    turn.touch(&mut row);
    turn.note(row.id, kind, asker.caller.actor(), None, detail);
    turn.put(row);
}

pub(super) fn edit(
    turn: &mut Turn,
    asker: &Asker,
    mut row: Row,
    change: &ItemChange,
) -> Result<()> {
    may_edit(asker, &row)?;
    check::revision(change.revision, row.revision.into())?;
    let mut fields = Vec::new();
    let new_reference = change.reference.as_ref().filter(|&reference| *reference != row.reference);
    references::check_free(turn, new_reference.and_then(Option::as_ref))?;
    if let Some(data) = &change.data {
        schema::check(&turn.queue, data)?;
        let stored = turn.keyring.seal_text(row.key, data.as_str())?;
        turn.then(sql(
            "UPDATE item_bodies SET data = $2 WHERE id = $1",
            [row.id.into(), (&*stored).into()],
        ));
        (row.data, row.size) = (Some(stored), data.as_str().len());
        fields.push("data");
    }
    if let Some(reference) = new_reference {
        turn.use_reference(row.reference.as_ref(), false);
        turn.use_reference(reference.as_ref(), true);
    }
    macro_rules! set {
        ($($field:ident),*) => {$(
            if let Some(value) = change.$field.clone().filter(|value| *value != row.$field) {
                row.$field = value;
                fields.push(stringify!($field));
            }
        )*};
    }
    set!(reference, tags, priority, not_before, deadline, max_attempts);
    if !fields.is_empty() {
        record(turn, asker, row, EventKind::Edited, Some(fields.join(", ").replace('_', " ")));
    }
    Ok(())
}

pub(super) fn delete(turn: &mut Turn, asker: &Asker, row: Row) -> Result<()> {
    asker.may_write(&row)?;
    turn.use_reference(row.reference.as_ref(), false);
    turn.delete(&row);
    Ok(())
}

fn may_repair(asker: &Asker, row: &Row, verb: &str) -> Result<()> {
    if !matches!(row.status, Status::Failed | Status::Abandoned) {
        let status = row.status.to_string().replace('_', " ");
        let detail =
            format!("Item {} is {status}. Only a failed or abandoned item can be {verb}.", row.id);
        return Err(Error::new(Code::Conflict, detail));
    }
    asker.may_write(row)
}

pub(super) fn retry(turn: &mut Turn, asker: &Asker, mut row: Row) -> Result<()> {
    may_repair(asker, &row, "retried")?;
    row.status = Status::New;
    row.max_attempts = row.max_attempts.max(row.attempts_used) + 1;
    record(turn, asker, row, EventKind::Retried, asker.reason.map(str::to_owned));
    Ok(())
}

pub(super) fn resolve(
    turn: &mut Turn,
    asker: &Asker,
    mut row: Row,
    verdict: &Resolve,
) -> Result<()> {
    may_repair(asker, &row, "resolved")?;
    row.status = verdict.status;
    let note = verdict.note.as_ref().map(|note| format!(": {note}")).unwrap_or_default();
    record(turn, asker, row, EventKind::Resolved, Some(format!("As {}{note}", verdict.status)));
    Ok(())
}

pub(super) fn file(
    turn: &mut Turn,
    asker: &Asker,
    row: Row,
    name: &str,
    content: Option<&[u8]>,
    files: &[String],
) -> Result<()> {
    may_edit(asker, &row)?;
    let exists = files.iter().any(|file| file == name);
    let (kind, statement) = match content {
        None if !exists => {
            return Err(Error::not_found(format_args!("file named “{name}” on item {}", row.id)));
        }
        None => {
            let delete = "DELETE FROM item_files WHERE item_id = $1 AND name = $2";
            (EventKind::FileRemoved, sql(delete, [row.id.into(), name.into()]))
        }
        Some(_) if !exists && files.len() >= limits::FILES_PER_ITEM => {
            let detail = format!("An item may have at most {} files.", limits::FILES_PER_ITEM);
            return Err(Error::too_large(limits::FILES_PER_ITEM, detail));
        }
        Some(content) => {
            let insert = "
                INSERT INTO item_files VALUES ($1, $2, $3, $4, $5) ON CONFLICT (item_id, name)
                DO UPDATE SET bytes = excluded.bytes, attached_at = excluded.attached_at, content = excluded.content";
            let stored = turn.keyring.seal(row.key, content)?;
            let values = [
                row.id.into(),
                name.into(),
                (content.len() as i64).into(),
                turn.now.into(),
                stored.into(),
            ];
            (EventKind::FileAttached, sql(insert, values))
        }
    };
    turn.then(statement);
    record(turn, asker, row, kind, Some(name.to_owned()));
    Ok(())
}
