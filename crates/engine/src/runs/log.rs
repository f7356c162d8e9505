//! Runs' logs: what a robot printed, and what Muster noted about it.

use muster_model::access::Action;
use muster_model::notices::Topic;
use muster_model::runs::{
    LOG_BYTES, LOG_LINE_BYTES, LOG_LINE_OVERHEAD, LogBatch, LogLevel, LogLine, LogQuery, LogSource,
    Printed, terminal,
};
use muster_model::{Error, Page, Paging, Result, RunId, limits};
use sea_orm::{ColumnTrait, ConnectionTrait, EntityTrait, Order, QueryFilter, QueryTrait};

use super::masking::Mask;
use super::{find, lock};
use crate::database::sql;
use crate::tables::log_lines::{self, Column};
use crate::write::Start;
use crate::{Caller, Engine, paging};

/// A line of Muster's own, for runs whose log level is at least `level`.
pub(crate) struct Entry {
    pub run: RunId,
    pub level: LogLevel,
    pub text: String,
}

/// Once this commits, publish `Topic::RunLog` for each run.
pub(crate) async fn append(db: &impl ConnectionTrait, entries: &[Entry]) -> Result<()> {
    let (runs, levels, texts) = columns(entries);
    let append = append_statement("$1, $2, $3", "true");
    db.execute_raw(sql(append, [runs.into(), levels.into(), texts.into()])).await?;
    Ok(())
}

/// `arrays` are the placeholders of [`columns`].
pub(crate) fn append_statement(arrays: &str, only_if: &str) -> String {
    format!(
        "INSERT INTO log_lines (run_id, source, text)
         SELECT e.run, 'muster', e.text FROM unnest({arrays}) WITH ORDINALITY e (run, level, text, place)
         WHERE (SELECT e.level IN ('errors', log_level) OR log_level = 'full' FROM runs WHERE id = e.run)
           AND {only_if}
         ORDER BY e.place"
    )
}

pub(crate) fn columns(entries: &[Entry]) -> (Vec<i64>, Vec<String>, Vec<String>) {
    let columns = |entry: &Entry| (entry.run.0, entry.level.to_string(), storable(&entry.text));
    entries.iter().map(columns).collect()
}

fn storable(text: &str) -> String {
    let kept = text[..text.floor_char_boundary(LOG_LINE_BYTES)].replace('\0', "\u{fffd}");
    if text.len() > LOG_LINE_BYTES { kept + " […]" } else { kept }
}

/// A backspace or a link's codes can split a secret, which would be whole again on the screen. Such
/// a line is stored as the screen shows it.
fn masked(mask: &Mask, printed: &str) -> String {
    let text = mask.apply(printed);
    if !text.contains(char::is_control) {
        return text;
    }
    let shown = terminal::plain(&text);
    Some(mask.apply(&shown)).filter(|safe| *safe != shown).unwrap_or(text)
}

const STORE_PRINTED: &str = "
    WITH counted AS (UPDATE runs SET printed_lines = $2, printed_bytes = $3 WHERE id = $1)
    INSERT INTO log_lines (run_id, at, source, text)
    SELECT $1, (SELECT clock()) - age * interval '1 millisecond', source, text
    FROM unnest($4::bigint[], $5::text[], $6::text[]) WITH ORDINALITY e (age, source, text, place)
    ORDER BY place";

impl Engine {
    pub async fn run_log(
        &self,
        caller: &Caller,
        id: RunId,
        query: &LogQuery,
    ) -> Result<Page<LogLine>> {
        caller.require(Action::View)?;
        let run = find(&self.db, caller.workspace(), id).await?;
        let select = log_lines::Entity::find()
            .filter(Column::RunId.eq(id))
            .apply_if(query.after, |select, after| select.filter(Column::Id.gt(after)));
        let paging = Paging { limit: query.limit, cursor: query.cursor.clone() };
        let order = (Column::Id, if query.tail { Order::Desc } else { Order::Asc });
        let mut page = paging::fetch(&self.db, select, &paging, order, |line| line.id).await?;
        page.items.sort_by_key(|line| line.id);
        // Muster's own lines quote robots' messages, and are stored unmasked as those are.
        let mask = Mask::of(&self.db, self, &run).await?;
        Ok(page.map(|log_lines::Model { id, at, source, text, .. }| {
            let text = if source == LogSource::Muster { mask.apply(&text) } else { text };
            LogLine { id, at, source, text }
        }))
    }

    /// Stores the lines that are new, within the run's log level and its allowance.
    pub(super) async fn take_printed(
        &self,
        caller: &Caller,
        id: RunId,
        batch: LogBatch,
    ) -> Result<()> {
        if batch.lines.len() > limits::CALL_ITEMS {
            let detail = format!("Send at most {} lines at once.", limits::CALL_ITEMS);
            return Err(Error::too_large(limits::CALL_ITEMS, detail).in_field("lines"));
        }
        // An offset makes a resend harmless by itself, and saves storing a key for each batch.
        let mut write = match batch.offset {
            Some(_) => self.write_as(caller.workspace(), caller.actor().clone()).await?,
            None => match self.write(caller).await? {
                Start::Fresh(write) => *write,
                Start::Resent(()) => return Ok(()),
            },
        };
        let run = lock(&write, id).await?;
        let mask = Mask::of(&write.tx, self, &run).await?;
        let offset = batch.offset.map_or(run.printed_lines, i64::from);
        let lines = run.printed_lines.max(offset + batch.lines.len() as i64);
        let seen = usize::try_from(run.printed_lines - offset).unwrap_or(0);
        let wanted = |line: &Printed| {
            line.source != LogSource::Stdout || run.log_level >= LogLevel::Business
        };
        let mut bytes = usize::try_from(run.printed_bytes).unwrap_or(usize::MAX);
        let (mut ages, mut sources, mut texts) = (Vec::new(), Vec::new(), Vec::new());
        for line in batch.lines.into_iter().skip(seen).filter(wanted) {
            if bytes > LOG_BYTES {
                break;
            }
            bytes += line.text.len().min(LOG_LINE_BYTES) + LOG_LINE_OVERHEAD;
            let (source, text) = if bytes > LOG_BYTES {
                let most = LOG_BYTES >> 20;
                (LogSource::Muster, format!("The log was cut here: a run may print {most} MiB."))
            } else {
                (line.source, storable(&masked(&mask, &line.text)))
            };
            ages.push(i64::from(line.age_ms));
            sources.push(source.to_string());
            texts.push(text);
        }
        let bytes = bytes as i64;
        let values =
            [id.into(), lines.into(), bytes.into(), ages.into(), sources.into(), texts.into()];
        write.tx.execute_raw(sql(STORE_PRINTED, values)).await?;
        write.notify(Topic::RunLog(id));
        write.commit(&()).await
    }
}
