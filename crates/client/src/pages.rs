//! Lists, followed from cursor to cursor.

use std::marker::PhantomData;

use muster_model::{Page, Paging, Result};
use serde::de::DeserializeOwned;

use crate::Request;

pub struct Pages<T> {
    first: Request,
    next: Option<Request>,
    of: PhantomData<fn() -> T>,
}

impl<T: DeserializeOwned> Pages<T> {
    /// The next page's entries, or none after the last page. A page may be empty.
    pub async fn next(&mut self) -> Result<Option<Vec<T>>> {
        let Some(request) = self.next.clone() else { return Ok(None) };
        let Page { items, next } = request.send().await?;
        self.next = next
            .map(|cursor| self.first.clone().query(&Paging { limit: None, cursor: Some(cursor) }));
        Ok(Some(items))
    }
}

impl Request {
    /// The pages of a list. The query must name no cursor.
    pub fn pages<T>(self) -> Pages<T> {
        Pages { next: Some(self.clone()), first: self, of: PhantomData }
    }

    /// Every entry of a list.
    pub async fn all<T: DeserializeOwned>(self) -> Result<Vec<T>> {
        let (mut pages, mut all) = (self.pages(), Vec::new());
        while let Some(entries) = pages.next().await? {
            all.extend(entries);
        }
        Ok(all)
    }
}
