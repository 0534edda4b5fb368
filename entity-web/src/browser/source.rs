//! Where each attempt's ticket comes from.

use std::io;
use std::pin::Pin;
use std::rc::Rc;

use js_sys::Uint8Array;
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;
use web_sys::Response;

use super::js;
use super::ticket::Ticket;
use crate::WebError;
use crate::greeting::Credentials;

/// A ticket that may take a while, or why there is none.
pub(super) type PendingTicket = Pin<Box<dyn Future<Output = Result<Ticket, String>>>>;

pub(super) type Source = Rc<dyn Fn() -> PendingTicket>;

/// The game's own function.
pub(super) fn login<F>(fetch_ticket: impl Fn() -> F + 'static) -> Source
where
    F: Future<Output = Option<Ticket>> + 'static,
{
    Rc::new(move || {
        let ticket = fetch_ticket();
        Box::pin(async {
            ticket.await.ok_or("the function that fetches a ticket gave none".into())
        })
    })
}

/// The hash is fetched for each attempt, since a server that starts again has another certificate.
pub(super) fn development(gateway: &str, user_id: Option<u64>) -> Result<Source, WebError> {
    let gateway = gateway.trim().to_owned();
    let has_port = gateway.rsplit_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_ok());
    if !has_port || gateway.contains('/') {
        return Err(WebError::Address { source: io::Error::other(format!("it is {gateway:?}")) });
    }
    Ok(Rc::new(move || Box::pin(development_ticket(gateway.clone(), user_id))))
}

async fn development_ticket(gateway: String, user_id: Option<u64>) -> Result<Ticket, String> {
    let hash = fetch_bytes(&format!("http://{gateway}/")).await.and_then(|bytes| {
        if bytes.len() == 32 { Ok(bytes) } else { Err("something else answers".into()) }
    });
    let hash = hash.map_err(|error| {
        format!(
            "no gateway in development answers at {gateway} ({}): check that one is open there, on \
             a server with `Access::insecure_development`",
            js::message(&error)
        )
    })?;
    Ok(Ticket {
        url: format!("https://{gateway}/"),
        credentials: Credentials::Development(user_id),
        certificate_hash: Some(hash),
    })
}

async fn fetch_bytes(url: &str) -> Result<Vec<u8>, JsValue> {
    let response: Response = JsFuture::from(js::fetch(url)).await?.unchecked_into();
    Ok(Uint8Array::new(&JsFuture::from(response.array_buffer()?).await?).to_vec())
}
