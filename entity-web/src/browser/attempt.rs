//! One attempt to connect, and the connection that it leads to. It runs between the page's frames.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;

use js_sys::{Promise, Uint8Array};
use wasm_bindgen::closure::Closure;
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::{JsFuture, spawn_local};
use web_sys::{ReadableStreamDefaultReader, WritableStreamDefaultWriter};

use super::js::{self, Chunk, Duplex, WebTransport};
use super::source::PendingTicket;
use super::ticket::Ticket;
use crate::greeting::{LONGEST_GREETING, WELCOME};

/// Past this many packets between two frames, the oldest are lost.
const MOST_WAITING: usize = 4096;

/// Closing discards what is not yet sent, so the last packets get this long.
const PARTING_MILLISECONDS: u32 = 250;

/// What the attempt's task and its owner share.
#[derive(Default)]
struct Progress {
    /// With its URL.
    transport: Option<(WebTransport, String)>,
    /// Set once the server has let the page in.
    writer: Option<WritableStreamDefaultWriter>,
    packets: VecDeque<Vec<u8>>,
    failure: Option<String>,
    is_abandoned: bool,
}

/// Dropping it closes its connection.
pub(super) struct Attempt(Rc<RefCell<Progress>>);

impl Attempt {
    pub(super) fn begin(ticket: PendingTicket) -> Self {
        let progress = Rc::new(RefCell::new(Progress::default()));
        let shared = Rc::clone(&progress);
        spawn_local(async move {
            let failure = match ticket.await {
                Ok(_) if shared.borrow().is_abandoned => return,
                Ok(ticket) => run(ticket, &shared).await.err(),
                Err(failure) => Some(failure),
            };
            shared.borrow_mut().failure = failure.or(Some("the gateway has closed".to_owned()));
        });
        Self(progress)
    }

    /// Whether the server has let the page in. It stays so after a failure.
    pub(super) fn is_admitted(&self) -> bool {
        self.0.borrow().writer.is_some()
    }

    /// Why no more packets will come, if none will.
    pub(super) fn failure(&self) -> Option<String> {
        self.0.borrow().failure.clone()
    }

    /// What it is waiting for, as the reason for giving up on it.
    pub(super) fn delay(&self) -> String {
        match &self.0.borrow().transport {
            Some((_, url)) => format!("no answer from {url}: check that a gateway is open there"),
            None => "no ticket has come from the login service or the gateway".to_owned(),
        }
    }

    pub(super) fn receive(&self) -> Option<Vec<u8>> {
        self.0.borrow_mut().packets.pop_front()
    }

    pub(super) fn send(&self, packet: &[u8]) {
        if let Some(writer) = &self.0.borrow().writer {
            ignore(writer.write_with_chunk(&Uint8Array::from(packet)));
        }
    }
}

impl Drop for Attempt {
    fn drop(&mut self) {
        let mut progress = self.0.borrow_mut();
        progress.is_abandoned = true;
        if let Some((transport, _)) = progress.transport.take() {
            let wait = if progress.writer.is_some() { PARTING_MILLISECONDS } else { 0 };
            js::set_timeout(&Closure::once_into_js(move || _ = transport.close()), wait);
        }
    }
}

/// Keeps a failure that is noticed elsewhere out of the browser's console.
fn ignore(promise: Promise) {
    spawn_local(async { _ = JsFuture::from(promise).await });
}

async fn run(ticket: Ticket, progress: &RefCell<Progress>) -> Result<(), String> {
    let url = &ticket.url;
    let transport =
        WebTransport::open(url, ticket.certificate_hash.as_deref()).map_err(|error| {
            let said = js::message(&error);
            format!(
                "{url} cannot be used ({said}): give a URL such as https://play.example.com:4001"
            )
        })?;
    progress.borrow_mut().transport = Some((transport.clone(), url.clone()));
    ignore(transport.closed());
    JsFuture::from(transport.ready()).await.map_err(|error| not_opened(&ticket, &error))?;

    let lost =
        |error: JsValue| format!("the connection to {url} is lost ({})", js::message(&error));
    let answer = greet(&transport, &ticket.credentials.to_bytes()).await.map_err(lost)?;
    if answer != WELCOME {
        return Err(String::from_utf8_lossy(&answer).into_owned());
    }
    carry(&transport.datagrams(), progress).await.map_err(lost)
}

/// Browsers do not tell a page whether it was the certificate, so this names both causes.
fn not_opened(ticket: &Ticket, error: &JsValue) -> String {
    let certificate = match ticket.certificate_hash {
        Some(_) => "it must have the ticket's hash, and be self-signed in the last 13 days",
        None => {
            "it must be valid for that host, and a self-signed one needs `Ticket::certificate_hash`"
        }
    };
    format!(
        "the browser would not open {} ({}): either no gateway is open there, or its certificate \
         is refused, as {certificate}",
        ticket.url,
        js::message(error)
    )
}

/// Gives the gateway's answer.
async fn greet(transport: &WebTransport, credentials: &[u8]) -> Result<Vec<u8>, JsValue> {
    let stream: Duplex = JsFuture::from(transport.open_stream()).await?.unchecked_into();
    let writer = stream.writable().ok_or("a stream cannot be written")?.get_writer()?;
    JsFuture::from(writer.write_with_chunk(&Uint8Array::from(credentials))).await?;
    ignore(writer.close());
    let (reader, mut answer) = (stream.readable().get_reader().unchecked_into(), Vec::new());
    while answer.len() < LONGEST_GREETING
        && let Some(bytes) = read(&reader).await?
    {
        answer.extend(bytes);
    }
    Ok(answer)
}

async fn carry(datagrams: &Duplex, progress: &RefCell<Progress>) -> Result<(), JsValue> {
    datagrams.set_most_waiting(MOST_WAITING as u32);
    let writable = datagrams.writable().map_or_else(|| datagrams.create_writable(), Ok)?;
    progress.borrow_mut().writer = Some(writable.get_writer()?);
    let reader = datagrams.readable().get_reader().unchecked_into();
    while let Some(packet) = read(&reader).await? {
        let packets = &mut progress.borrow_mut().packets;
        if packets.len() == MOST_WAITING {
            packets.pop_front();
        }
        packets.push_back(packet);
    }
    Ok(())
}

async fn read(reader: &ReadableStreamDefaultReader) -> Result<Option<Vec<u8>>, JsValue> {
    let chunk: Chunk = JsFuture::from(reader.read()).await?.unchecked_into();
    Ok(chunk.value().map(|bytes| bytes.to_vec()))
}
