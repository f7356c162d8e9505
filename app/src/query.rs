//! The query string, where filters, sorting and paging live.

use leptos::prelude::*;
use leptos_router::hooks::use_location;
use serde::{Deserialize, Serialize};

use crate::paths::segment;

#[cfg(feature = "ssr")]
const SCREENFUL: u32 = 50;

/// The parameters that say which page of a list is shown: its cursor, and those of the pages before.
pub const PLACE: [&str; 2] = ["cursor", "earlier"];

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Query(Vec<(String, String)>);

impl Query {
    pub fn parse(text: &str) -> Self {
        let mut pairs: Vec<(String, String)> = serde_html_form::from_str(text).unwrap_or_default();
        pairs.retain(|(_, value)| !value.is_empty());
        Self(pairs)
    }

    pub fn pairs(&self) -> &[(String, String)] {
        &self.0
    }

    /// Empty if it is absent.
    pub fn value(&self, name: &str) -> &str {
        self.0.iter().find(|(key, _)| key == name).map_or("", |(_, value)| value)
    }

    pub fn text(&self, name: &str) -> Option<String> {
        Some(self.value(name).to_owned()).filter(|value| !value.is_empty())
    }

    pub fn without(mut self, names: &[&str]) -> Self {
        self.0.retain(|(key, _)| !names.contains(&key.as_str()));
        self
    }

    /// Without one of a filter's values.
    pub fn dropping(mut self, name: &str, value: &str) -> Self {
        self.0.retain(|pair| (pair.0.as_str(), pair.1.as_str()) != (name, value));
        self.without(&PLACE)
    }

    pub fn adding(mut self, name: &str, value: &str) -> Self {
        if !value.is_empty() {
            self.0.push((name.to_owned(), value.to_owned()));
        }
        self
    }

    /// A changed filter starts again from the first page.
    pub fn with(self, name: &str, value: &str) -> Self {
        self.without(&[name]).without(&PLACE).adding(name, value)
    }

    /// The address of `path` with this query.
    pub fn on(&self, path: &str) -> String {
        if self.0.is_empty() { path.to_owned() } else { format!("{path}?{}", self.encoded()) }
    }

    /// With the size of a page that fits a screen.
    #[cfg(feature = "ssr")]
    pub fn screenful(self) -> Self {
        self.without(&["limit"]).adding("limit", &SCREENFUL.to_string())
    }

    fn encoded(&self) -> String {
        let pairs =
            self.0.iter().map(|(key, value)| format!("{}={}", segment(key), segment(value)));
        pairs.collect::<Vec<_>>().join("&")
    }

    /// As a request to the engine. Mail programs and link shorteners add parameters of their own
    /// to an address, so one that the request does not have is left out.
    #[cfg(feature = "ssr")]
    pub fn request<T: serde::de::DeserializeOwned>(&self) -> muster_model::Result<T> {
        let read = |pairs: Vec<_>| serde_html_form::from_str::<T>(&Self(pairs).encoded());
        let unusable = |what: &str| {
            let detail = format!("This address has a filter that cannot be used: {what}.");
            muster_model::Error::invalid("query", detail)
        };
        let mut known = Vec::new();
        for pair in &self.0 {
            match read(vec![pair.clone()]).map_err(|cause| cause.to_string()) {
                Err(cause) if cause.starts_with("unknown field") => {}
                Err(cause) if !cause.starts_with("missing field") => {
                    return Err(unusable(&format!("“{}={}”", pair.0, pair.1)));
                }
                _ => known.push(pair.clone()),
            }
        }
        read(known).map_err(|_| unusable("one is missing or given twice"))
    }

    /// One screenful, from the query's cursor.
    #[cfg(feature = "ssr")]
    pub fn paging(&self) -> muster_model::Paging {
        muster_model::Paging { limit: Some(SCREENFUL), cursor: self.text("cursor") }
    }
}

/// The address of the page that is being built.
#[derive(Clone, Copy)]
pub struct Address {
    path: StoredValue<String>,
    pub query: Memo<Query>,
    is_open: Memo<bool>,
}

pub fn use_address() -> Address {
    let location = use_location();
    let path = StoredValue::new(location.pathname.get_untracked());
    // While the page is being left, the location is already the next page's.
    let query = Memo::new(move |before: Option<&Query>| match before {
        Some(before) if location.pathname.get() != path.get_value() => before.clone(),
        _ => Query::parse(&location.search.get()),
    });
    let is_open = Memo::new(move |_| Some(location.pathname.get()) == path.try_get_value());
    Address { path, query, is_open }
}

impl Address {
    /// False once the page is being left. Its events can still fire then, such as the blur of a removed field.
    pub fn is_open(self) -> bool {
        self.is_open.try_get_untracked() == Some(true)
    }

    /// This page, with another query.
    pub fn changed(self, change: impl FnOnce(Query) -> Query) -> String {
        change(self.query.get()).on(&self.path.read_value())
    }

    pub fn is_filtered(self) -> bool {
        !self.query.get().without(&PLACE).without(&["sort"]).0.is_empty()
    }

    pub fn with(self, name: &str, value: &str) -> String {
        self.changed(|query| query.with(name, value))
    }

    pub fn value(self, name: &str) -> String {
        self.query.with(|query| query.value(name).to_owned())
    }
}
