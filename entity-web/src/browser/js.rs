//! The parts of the browser's API that `web-sys` has only behind a compiler flag, or only for a window.

use js_sys::{Array, Error, Object, Promise, Reflect, Uint8Array};
use wasm_bindgen::prelude::*;
use web_sys::{ReadableStream, WritableStream};

#[wasm_bindgen]
extern "C" {
    #[derive(Clone)]
    pub(super) type WebTransport;

    #[wasm_bindgen(constructor, catch)]
    fn with_options(url: &str, options: &Object) -> Result<WebTransport, JsValue>;

    #[wasm_bindgen(method, getter)]
    pub(super) fn ready(this: &WebTransport) -> Promise;

    #[wasm_bindgen(method, getter)]
    pub(super) fn closed(this: &WebTransport) -> Promise;

    #[wasm_bindgen(method, getter)]
    pub(super) fn datagrams(this: &WebTransport) -> Duplex;

    #[wasm_bindgen(method, js_name = createBidirectionalStream)]
    pub(super) fn open_stream(this: &WebTransport) -> Promise;

    #[wasm_bindgen(method, catch)]
    pub(super) fn close(this: &WebTransport) -> Result<(), JsValue>;

    /// The datagrams, or a stream.
    pub(super) type Duplex;

    #[wasm_bindgen(method, getter)]
    pub(super) fn readable(this: &Duplex) -> ReadableStream;

    #[wasm_bindgen(method, getter)]
    pub(super) fn writable(this: &Duplex) -> Option<WritableStream>;

    /// What the newest standard has for datagrams, in place of `writable`.
    #[wasm_bindgen(method, catch, js_name = createWritable)]
    pub(super) fn create_writable(this: &Duplex) -> Result<WritableStream, JsValue>;

    #[wasm_bindgen(method, setter, js_name = incomingHighWaterMark)]
    pub(super) fn set_most_waiting(this: &Duplex, datagrams: u32);

    /// What a reader gives.
    pub(super) type Chunk;

    #[wasm_bindgen(method, getter)]
    pub(super) fn value(this: &Chunk) -> Option<Uint8Array>;

    pub(super) fn fetch(url: &str) -> Promise;

    #[wasm_bindgen(js_name = setTimeout)]
    pub(super) fn set_timeout(call: &JsValue, milliseconds: u32);

    #[wasm_bindgen(js_namespace = performance, js_name = now)]
    pub(super) fn milliseconds() -> f64;
}

impl WebTransport {
    pub(super) fn is_supported() -> bool {
        Reflect::get(&js_sys::global(), &"WebTransport".into()).is_ok_and(|it| it.is_function())
    }

    pub(super) fn open(url: &str, certificate_hash: Option<&[u8]>) -> Result<Self, JsValue> {
        let options = Object::new();
        if let Some(hash) = certificate_hash {
            let entry = Object::new();
            Reflect::set(&entry, &"algorithm".into(), &"sha-256".into())?;
            Reflect::set(&entry, &"value".into(), &Uint8Array::from(hash))?;
            Reflect::set(&options, &"serverCertificateHashes".into(), &Array::of1(&entry))?;
        }
        Self::with_options(url, &options)
    }
}

/// What the browser said, with no full stop.
pub(super) fn message(error: &JsValue) -> String {
    let text = error.dyn_ref::<Error>().map(|error| error.message().into()).or(error.as_string());
    text.map_or("no reason given".to_owned(), |text| text.trim_end_matches('.').to_owned())
}
