//! Files attached to items. They are content: locks and encryption treat them as they do data.

use muster_model::items::{AttachedFile, Item, LockOptions};
use muster_model::{Code, Error, ItemId, Page, Result, check, limits};

use super::rules::act::Act;
use super::rules::view;
use super::store;
use crate::vault::Keyring;
use crate::{Caller, Engine};

impl Engine {
    pub async fn item_files(
        &self,
        caller: &Caller,
        id: ItemId,
        options: LockOptions,
    ) -> Result<Page<AttachedFile>> {
        self.item(caller, id, options).await?;
        Ok(Page { items: store::files::list(&self.db, id).await?, next: None })
    }

    pub async fn item_file(
        &self,
        caller: &Caller,
        id: ItemId,
        name: &str,
        options: LockOptions,
    ) -> Result<Vec<u8>> {
        self.item(caller, id, options).await?;
        let found = store::files::content(&self.db, id, name.trim()).await?;
        let (key, stored) = found
            .ok_or_else(|| Error::not_found(format_args!("file named “{name}” on item {id}")))?;
        view::require_key(caller, key)?;
        let mut keyring = Keyring::default();
        keyring.load(self, &self.db, key.into_iter().collect()).await?;
        keyring.require(key)?;
        let damaged = || {
            Error::new(
                Code::Conflict,
                "The stored file is damaged and cannot be opened. Attach it again.",
            )
        };
        keyring.open(key, &stored).ok_or_else(damaged)
    }

    /// Replaces any file of the same name.
    pub async fn attach_file(
        &self,
        caller: &Caller,
        id: ItemId,
        name: &str,
        content: &[u8],
        options: LockOptions,
    ) -> Result<Item> {
        if content.len() > limits::FILE_BYTES {
            return Err(Error::too_large(
                limits::FILE_BYTES,
                format!("A file may be at most {} MiB.", limits::FILE_BYTES >> 20),
            ));
        }
        let name = check::name("name", name, limits::KEY_CHARS)?;
        // A robot may save a file under its name, which must then stay in the folder that it chose.
        if name.contains(['/', '\\']) {
            return Err(Error::invalid("name", "A file's name may not contain / or \\."));
        }
        self.act(caller, id, Act::File(name, Some(content.into())), options).await?.item()
    }

    pub async fn remove_file(
        &self,
        caller: &Caller,
        id: ItemId,
        name: &str,
        options: LockOptions,
    ) -> Result<Item> {
        self.act(caller, id, Act::File(name.trim().to_owned(), None), options).await?.item()
    }
}
