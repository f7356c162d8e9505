//! Saves a file that the server may refuse to make. A plain link would leave the refusal unread.

use js_sys::futures::JsFuture;
use leptos::prelude::*;
use wasm_bindgen::{JsCast, JsValue};
use web_sys::{Blob, HtmlAnchorElement, Response, Url};

use crate::calls::{Failure, Outcome};

/// The browser reads the file's address only after the click has returned.
const ADDRESS_LIFE: std::time::Duration = std::time::Duration::from_secs(60);

pub async fn save_as(url: &str, name: &str) -> Outcome {
    match fetch(url).await.map_err(|_| Failure::unreachable())? {
        Ok(file) => offer(&file, name).map_err(|_| Failure::unreachable()),
        Err(refusal) => {
            Err(serde_json::from_str(&refusal).unwrap_or_else(|_| Failure::unreachable()))
        }
    }
}

/// The file, or the body of a refusal. A browser keeps a large file on the disk.
async fn fetch(url: &str) -> Result<Result<Blob, String>, JsValue> {
    let response: Response = JsFuture::from(window().fetch_with_str(url)).await?.unchecked_into();
    if response.ok() {
        return Ok(Ok(JsFuture::from(response.blob()?).await?.unchecked_into()));
    }
    Ok(Err(JsFuture::from(response.text()?).await?.as_string().unwrap_or_default()))
}

fn offer(file: &Blob, name: &str) -> Result<(), JsValue> {
    let address = Url::create_object_url_with_blob(file)?;
    let link: HtmlAnchorElement = document().create_element("a")?.unchecked_into();
    link.set_href(&address);
    link.set_download(name);
    link.click();
    set_timeout(move || drop(Url::revoke_object_url(&address)), ADDRESS_LIFE);
    Ok(())
}
