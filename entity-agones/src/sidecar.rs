//! The sidecar's REST interface. Each call blocks, for a bounded time.

use minreq::{Method, Request};
use serde_json::json;

use crate::game_server::GameServer;

/// Agones wants health every 5 s by default.
const TIMEOUT_SECONDS: u64 = 4;

/// The sidecar at a port of this machine. An error says what went wrong.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Sidecar {
    pub(crate) port: u16,
}

impl Sidecar {
    /// For `/ready`, `/health` and `/shutdown`.
    pub(crate) fn post(self, path: &str) -> Result<(), String> {
        self.call(Method::Post, path, Some("{}".to_owned())).map(drop)
    }

    pub(crate) fn set_counter(self, name: &str, count: usize) -> Result<(), String> {
        // Its 64-bit numbers are strings.
        let body = json!({ "count": count.to_string() }).to_string();
        self.call(Method::Patch, &format!("/v1beta1/counters/{name}"), Some(body)).map(drop)
    }

    pub(crate) fn game_server(self) -> Result<GameServer, String> {
        let body = self.call(Method::Get, "/gameserver", None)?;
        let json =
            serde_json::from_slice(&body).map_err(|error| format!("/gameserver: {error}"))?;
        Ok(GameServer::from_json(&json))
    }

    fn call(self, method: Method, path: &str, body: Option<String>) -> Result<Vec<u8>, String> {
        let url = format!("http://127.0.0.1:{}{path}", self.port);
        let mut request =
            Request::new(method, &url).with_timeout(TIMEOUT_SECONDS).with_follow_redirects(false);
        if let Some(body) = body {
            request = request.with_header("Content-Type", "application/json").with_body(body);
        }
        match request.send() {
            Ok(response) if response.status_code == 200 => Ok(response.into_bytes()),
            Ok(response) => {
                let said = String::from_utf8_lossy(response.as_bytes());
                Err(format!("{url} answers {} {}", response.status_code, said.trim()))
            }
            Err(error) => Err(format!("{url}: {error}")),
        }
    }
}
