//! Cursors. One holds the sort key of a page's last row, so rows added meanwhile shift nothing.

use base64::Engine as _;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use muster_model::{Error, Page, Paging, Result};
use sea_orm::{
    ColumnTrait, ConnectionTrait, EntityTrait, Order, QueryFilter, QueryOrder, QuerySelect,
    QueryTrait, Select, Value,
};
use serde::Serialize;
use serde::de::DeserializeOwned;

pub(crate) fn encode(position: &impl Serialize) -> Result<String> {
    Ok(BASE64_URL_SAFE_NO_PAD.encode(serde_json::to_vec(position).map_err(Error::internal)?))
}

pub(crate) fn decode<T: DeserializeOwned>(cursor: Option<&str>) -> Result<Option<T>> {
    let Some(cursor) = cursor.filter(|cursor| !cursor.is_empty()) else { return Ok(None) };
    let bytes = BASE64_URL_SAFE_NO_PAD.decode(cursor).ok();
    bytes.and_then(|bytes| serde_json::from_slice(&bytes).ok()).map(Some).ok_or_else(foreign_cursor)
}

pub(crate) fn foreign_cursor() -> Error {
    Error::invalid("cursor", "This cursor is not from this list. Start again from the first page.")
}

/// Turns up to `size + 1` rows into a page.
pub(crate) fn cut<T, K: Serialize>(
    mut rows: Vec<T>,
    size: usize,
    position: impl Fn(&T) -> K,
) -> Result<Page<T>> {
    let more = rows.len() > size;
    rows.truncate(size);
    let next = rows.last().filter(|_| more).map(|last| encode(&position(last))).transpose()?;
    Ok(Page { items: rows, next })
}

/// One page of `select`, in the order of a unique `column`, whose value `position` reads from a row.
pub(crate) async fn fetch<E, K>(
    db: &impl ConnectionTrait,
    select: Select<E>,
    paging: &Paging,
    (column, order): (E::Column, Order),
    position: impl Fn(&E::Model) -> K,
) -> Result<Page<E::Model>>
where
    E: EntityTrait,
    K: Serialize + DeserializeOwned + Into<Value>,
{
    let size = paging.size()?;
    let ascending = order == Order::Asc;
    let rows = select
        .apply_if(decode::<K>(paging.cursor.as_deref())?, |select, last| {
            select.filter(if ascending { column.gt(last) } else { column.lt(last) })
        })
        .order_by(column, order)
        .limit(size as u64 + 1)
        .all(db)
        .await?;
    cut(rows, size, position)
}
