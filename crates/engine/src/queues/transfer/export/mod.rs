//! Writing a list of items to a file, from one snapshot. The file is whole before any of it is
//! sent, so a slow reader holds no connection and a failure is never a file cut short.

mod csv;
mod sheet;
mod xlsx;

use std::fs::File;
use std::io::{BufWriter, Seek, Write};

use muster_model::access::Action;
use muster_model::items::Item;
use muster_model::search::{ExportQuery, ItemQuery};
use muster_model::transfer::ExportFormat;
use muster_model::{Error, Result};
use sea_orm::{AccessMode, IsolationLevel, TransactionTrait};

use self::sheet::{Sheet, SheetWriter};
use crate::queues::directory::named_queue;
use crate::queues::rules::view;
use crate::queues::selection::Selection;
use crate::{Caller, Engine};

impl Engine {
    /// Returns an unnamed temporary file, to be read from its start.
    pub async fn export_items(
        &self,
        caller: &Caller,
        queue: &str,
        query: ExportQuery,
    ) -> Result<File> {
        caller.require(Action::ViewQueues)?;
        let list = ItemQuery {
            status: query.status.clone(),
            search: query.search.clone(),
            words: query.words.clone(),
            references_only: query.references_only,
            ..ItemQuery::matching(query.filters())
        };
        let selection = Selection::new(named_queue(&self.db, caller, queue).await?, caller, &list)?;
        view::require_key(caller, selection.queue.key_id)?;
        self.catch_up(caller.workspace(), &[selection.queue.id]).await?;
        let _room = self.room_for_long_work().await?;
        let mut file = BufWriter::new(tempfile::tempfile().map_err(Error::internal)?);
        let file = match query.format {
            ExportFormat::Jsonl => {
                self.each_item(caller, &selection, |item| write_line(&mut file, &item)).await?;
                file
            }
            ExportFormat::Csv => {
                let sheet = self.sheet(caller, &selection, SheetWriter::for_csv()?).await?;
                write_in_background(csv::write, sheet, file).await?
            }
            ExportFormat::Xlsx => {
                let writer = SheetWriter::for_workbook(self.zone_of(caller).await?)?;
                let sheet = self.sheet(caller, &selection, writer).await?;
                write_in_background(xlsx::write, sheet, file).await?
            }
        };
        self.require_still_admitted(caller, selection.queue.id).await?;
        let mut file = file.into_inner().map_err(Error::internal)?;
        file.rewind().map_err(Error::internal)?;
        Ok(file)
    }

    async fn sheet(
        &self,
        caller: &Caller,
        selection: &Selection,
        mut writer: SheetWriter,
    ) -> Result<Sheet> {
        self.each_item(caller, selection, |item| writer.push(item)).await?;
        writer.finish()
    }

    async fn each_item(
        &self,
        caller: &Caller,
        selection: &Selection,
        mut visit: impl FnMut(Item) -> Result<()>,
    ) -> Result<()> {
        let snapshot = self
            .db
            .begin_with_config(Some(IsolationLevel::RepeatableRead), Some(AccessMode::ReadOnly))
            .await?;
        let mut walk = selection.walk();
        while let Some(batch) = walk.next(self, &snapshot, caller).await? {
            batch.looked.require_all_read()?;
            for row in &batch.rows {
                view::require_key(caller, row.key).and_then(|()| batch.keyring.require(row.key))?;
            }
            batch.items(&selection.queue.name).await?.into_iter().try_for_each(&mut visit)?;
        }
        Ok(())
    }
}

fn write_line(file: &mut impl Write, item: &Item) -> Result<()> {
    // Data is kept as it was sent, line breaks between its tokens included.
    let line = serde_json::to_string(item).map_err(Error::internal)?.replace(['\n', '\r'], " ");
    writeln!(file, "{line}").map_err(Error::internal)
}

async fn write_in_background(
    write: fn(&Sheet, &mut BufWriter<File>) -> Result<()>,
    sheet: Sheet,
    mut file: BufWriter<File>,
) -> Result<BufWriter<File>> {
    let writing = tokio::task::spawn_blocking(move || write(&sheet, &mut file).map(|()| file));
    writing.await.map_err(Error::internal)?
}
