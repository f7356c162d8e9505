//! Changing an item by hand: its fields, its files, its fate.

use std::sync::Arc;

use muster_model::items::{
    DataEdit, EventKind, ItemChange, LockKind, Resolve, Status, attempts_after_retry, is_blank,
    with_fields,
};
use muster_model::{Code, Error, Json, Result, check, limits};

use super::asker::Asker;
use super::view;
use super::{Change, Plan, Row};
use super::{references, schema};

fn may_edit(asker: &Asker, row: &Row) -> Result<()> {
    if row.status == Status::Processed {
        return Err(Error::new(
            Code::Conflict,
            format!("Item {} is processed, so it no longer changes.", row.id),
        ));
    }
    asker.may_write(row)
}

/// Changing some fields builds on the others, and whether the result fits a schema would tell of them.
fn may_read(asker: &Asker, row: &Row) -> Result<()> {
    view::require_key(asker.caller, row.key)?;
    let reader = row.locked_against(LockKind::Read, asker.caller.actor());
    match reader.filter(|_| asker.caller.run().is_some()) {
        Some(owner) => {
            let detail = format!("The data of item {} is under a read lock of {owner}.", row.id);
            Err(Error::new(Code::Locked, detail).with_owner(owner.clone()))
        }
        None => Ok(()),
    }
}

fn record(plan: &mut Plan, asker: &Asker, mut row: Row, kind: EventKind, detail: Option<String>) {
    plan.touch(&mut row);
    plan.note(row.id, kind, asker.caller.actor(), None, detail);
    plan.put(row);
}

pub(super) fn edit(
    plan: &mut Plan,
    asker: &Asker,
    mut row: Row,
    change: &ItemChange,
) -> Result<()> {
    may_edit(asker, &row)?;
    check::revision(change.revision, row.revision.into())?;
    if empties(plan, &row, change) {
        let detail =
            "This would leave the item empty. Keep its data or its reference, or delete it.";
        return Err(Error::invalid("data", detail));
    }
    let mut fields = Vec::new();
    let new_reference = change.reference.as_ref().filter(|&reference| *reference != row.reference);
    references::check_free(plan, new_reference.and_then(Option::as_ref))?;
    let mut kept = None;
    if change.changes_data() {
        if change.data.is_none() {
            may_read(asker, &row)?;
        }
        kept = edit_data(plan, &mut row, change)?;
        fields.push("data");
    }
    if let Some(reference) = new_reference {
        if !row.may_have_been_done() {
            plan.use_reference(row.reference.as_ref(), false);
        }
        plan.use_reference(reference.as_ref(), true);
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
        let detail =
            fields.join(", ").replace("max_attempts", "attempts allowed").replace('_', " ");
        plan.touch(&mut row);
        plan.note(row.id, EventKind::Edited, asker.caller.actor(), None, Some(detail)).content =
            kept;
        plan.put(row);
    }
    Ok(())
}

/// Whether it takes away the last of an item's data and reference. One that never had either,
/// such as a trigger or one with only files, can still be edited.
fn empties(plan: &Plan, row: &Row, change: &ItemChange) -> bool {
    let had_no_data = || {
        let open = |data| view::open_json(plan.keyring, row.key, data);
        row.data.as_deref().and_then(open).is_some_and(|data| data.is_null())
    };
    let had_reference = !is_blank(row.reference.as_ref());
    is_blank(change.reference.as_ref().unwrap_or(&row.reference).as_ref())
        && match &change.data {
            Some(data) => data.is_null() && (had_reference || !had_no_data()),
            None => had_reference && change.set.is_empty() && had_no_data(),
        }
}

/// Returns what the history keeps of the edit, which is nothing if the old data was damaged.
fn edit_data(plan: &mut Plan, row: &mut Row, change: &ItemChange) -> Result<Option<Arc<str>>> {
    plan.keyring.require(row.key)?;
    let before = row.data.as_deref().and_then(|data| view::open_json(plan.keyring, row.key, data));
    let after = match &change.data {
        Some(data) => data.clone(),
        None => {
            let damaged =
                "This item's data is damaged, so its fields are lost. Give all of its data.";
            let before = before.as_ref().ok_or_else(|| Error::new(Code::Conflict, damaged))?;
            let after = with_fields(before, &change.set)?;
            after.check("data", limits::DATA_BYTES).map(|()| after)?
        }
    };
    schema::check(plan.queue, &after)?;
    let seal = |json: &Json| plan.keyring.seal_text(row.key, json.as_str());
    let (stored, bytes) = (seal(&after)?, after.as_str().len());
    let edit = before.map(|before| Json::from_value(&DataEdit { before, after }));
    let kept = edit.transpose().map_err(Error::internal)?.as_ref().map(seal).transpose()?;
    plan.changes.push(Change::SetData(row.id, stored.clone()));
    (row.data, row.size) = (Some(stored), bytes + row.output_bytes());
    Ok(kept)
}

pub(super) fn delete(plan: &mut Plan, asker: &Asker, row: Row, free_reference: bool) -> Result<()> {
    asker.may_write(&row)?;
    if free_reference || !row.may_have_been_done() {
        plan.use_reference(row.reference.as_ref(), false);
    }
    plan.changes.push(Change::Delete(Box::new(row)));
    Ok(())
}

fn may_repair(asker: &Asker, row: &Row, verb: &str) -> Result<()> {
    if !matches!(row.status, Status::Failed | Status::Abandoned) {
        let status = row.status.in_words();
        let detail =
            format!("Item {} is {status}. Only a failed or abandoned item can be {verb}.", row.id);
        return Err(Error::new(Code::Conflict, detail));
    }
    asker.may_write(row)
}

pub(super) fn retry(plan: &mut Plan, asker: &Asker, mut row: Row) -> Result<()> {
    may_repair(asker, &row, "retried")?;
    row.status = Status::New;
    row.max_attempts =
        row.attempts_used + attempts_after_retry(row.attempts_used, row.max_attempts);
    row.size = row.size.saturating_sub(row.output_bytes());
    row.output = None;
    record(plan, asker, row, EventKind::Retried, asker.reason.map(str::to_owned));
    Ok(())
}

pub(super) fn resolve(
    plan: &mut Plan,
    asker: &Asker,
    mut row: Row,
    verdict: &Resolve,
) -> Result<()> {
    may_repair(asker, &row, "resolved")?;
    row.status = verdict.status;
    let note = verdict.note.as_ref().map(|note| format!(": {note}")).unwrap_or_default();
    record(plan, asker, row, EventKind::Resolved, Some(format!("As {}{note}", verdict.status)));
    Ok(())
}

pub(super) fn file(
    plan: &mut Plan,
    asker: &Asker,
    row: Row,
    name: &str,
    content: Option<&[u8]>,
    files: &[String],
) -> Result<()> {
    may_edit(asker, &row)?;
    let exists = files.iter().any(|file| file == name);
    let (kind, change) = match content {
        None if !exists => {
            return Err(Error::not_found(format_args!("file named “{name}” on item {}", row.id)));
        }
        None => (EventKind::FileRemoved, Change::RemoveFile(row.id, name.to_owned())),
        Some(_) if !exists && files.len() >= limits::FILES_PER_ITEM => {
            let detail = format!("An item may have at most {} files.", limits::FILES_PER_ITEM);
            return Err(Error::too_large(limits::FILES_PER_ITEM, detail));
        }
        Some(content) => {
            let (id, name, stored) =
                (row.id, name.to_owned(), plan.keyring.seal(row.key, content)?);
            (EventKind::FileAttached, Change::AttachFile { id, name, bytes: content.len(), stored })
        }
    };
    plan.changes.push(change);
    record(plan, asker, row, kind, Some(name.to_owned()));
    Ok(())
}
