//! Sends a file that was chosen in a form. The browser streams it from the disk.

use futures::channel::oneshot;
use leptos::prelude::*;
use muster_model::Error;
use serde::de::DeserializeOwned;
use wasm_bindgen::JsCast;
use wasm_bindgen::closure::Closure;
use web_sys::{File, HtmlInputElement, ProgressEvent, XmlHttpRequest};

use super::{Field, Form};
use crate::calls::{Failure, Outcome};

/// The form's value that holds how much of the file has gone, in percent.
const SENT: &str = "sent";

impl Field {
    /// The field's value is a stamp that differs with every choice.
    pub fn file(self, accept: &'static str) -> AnyView {
        let chosen = move |event: web_sys::Event| self.set((event.time_stamp() as i64).to_string());
        self.around(
            view! { <input id=self.id() type="file" accept=accept on:change=chosen /> }.into_any(),
        )
    }
}

impl Form {
    pub fn file(self, name: &str) -> Result<File, Error> {
        let input = document()
            .get_element_by_id(&self.id(name))
            .map(JsCast::unchecked_into::<HtmlInputElement>);
        input
            .and_then(|input| input.files()?.get(0))
            .ok_or_else(|| Error::invalid(name, "Choose a file."))
    }

    /// Shown during an upload. With all of it sent and the server at work, it has no value.
    pub fn progress(self) -> AnyView {
        let value = move || self.optional(SENT).filter(|sent| sent != "100");
        view! { <progress max="100" aria-label="Upload" value=value hidden=move || self.optional(SENT).is_none()></progress> }.into_any()
    }

    pub async fn upload<T: DeserializeOwned>(
        self,
        method: &str,
        url: &str,
        file: &File,
    ) -> Outcome<T> {
        let (status, body) = self.send(method, url, file).await.ok_or_else(Failure::unreachable)?;
        if status >= 300 {
            return Err(serde_json::from_str(&body).unwrap_or_else(|_| Failure::unreachable()));
        }
        serde_json::from_str(&body).map_err(|_| Failure::unreachable())
    }

    /// `fetch` cannot report an upload's progress.
    async fn send(self, method: &str, url: &str, file: &File) -> Option<(u16, String)> {
        let request = XmlHttpRequest::new().ok()?;
        request.open(method, url).ok()?;
        let progress = Closure::<dyn Fn(ProgressEvent)>::new(move |event: ProgressEvent| {
            self.set(SENT, (100.0 * event.loaded() / event.total()) as i64);
        });
        request.upload().ok()?.set_onprogress(Some(progress.as_ref().unchecked_ref()));
        let (end, ended) = oneshot::channel::<()>();
        request.set_onloadend(Some(Closure::once_into_js(move || drop(end)).unchecked_ref()));
        request.send_with_opt_blob(Some(file)).ok()?;
        let _ = ended.await;
        self.set(SENT, "");
        Some((request.status().ok()?, request.response_text().ok()??))
    }
}
