//! A stand-in for the Agones sidecar, on loopback.

use std::sync::{Arc, Mutex, MutexGuard};
use std::thread;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tiny_http::{Request, Response, Server};

/// What it has heard, and how it behaves.
#[derive(Default)]
pub struct State {
    /// The method and path of each call that it has carried out.
    pub calls: Vec<String>,
    pub state: &'static str,
    pub address: &'static str,
    pub game_port: u16,
    /// `None` if there is no such counter.
    pub players: Option<u64>,
    /// Calls whose path starts so are never answered.
    pub hangs_on: Option<&'static str>,
    hanging: Vec<Request>,
}

pub struct StandIn {
    server: Arc<Server>,
    state: Arc<Mutex<State>>,
}

impl StandIn {
    /// With port 0, at any.
    pub fn start(port: u16) -> Self {
        let server = Arc::new(Server::http(("127.0.0.1", port)).unwrap());
        let state = State { state: "Scheduled", players: Some(0), ..State::default() };
        let stand_in = Self { server: Arc::clone(&server), state: Arc::new(Mutex::new(state)) };
        let state = Arc::clone(&stand_in.state);
        thread::spawn(move || {
            server.incoming_requests().for_each(|request| state.lock().unwrap().answer(request));
        });
        stand_in
    }

    pub fn port(&self) -> u16 {
        self.server.server_addr().to_ip().unwrap().port()
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    pub fn count(&self, call: &str) -> usize {
        self.state().calls.iter().filter(|other| *other == call).count()
    }
}

impl Drop for StandIn {
    fn drop(&mut self) {
        self.server.unblock();
    }
}

impl State {
    fn answer(&mut self, mut request: Request) {
        if self.hangs_on.is_some_and(|path| request.url().starts_with(path)) {
            return self.hanging.push(request);
        }
        let call = format!("{} {}", request.method(), request.url());
        let body: Option<Value> = serde_json::from_reader(request.as_reader()).ok();
        let mut answer = json!({});
        let status = match (&*call, body) {
            ("GET /gameserver", _) => {
                let ports = [json!({ "name": "game", "port": self.game_port })];
                answer = json!({
                    "object_meta": { "deletion_timestamp": "0" },
                    "status": { "state": self.state, "address": self.address, "ports": ports },
                });
                200
            }
            (_, None) => 400,
            ("POST /health", _) => 200,
            ("POST /ready" | "POST /shutdown", _) => {
                self.state = if call == "POST /ready" { "Ready" } else { "Shutdown" };
                200
            }
            ("PATCH /v1beta1/counters/players", Some(body)) if self.players.is_some() => {
                self.players = Some(body["count"].as_str().unwrap().parse().unwrap());
                200
            }
            _ => 500,
        };
        self.calls.push(call);
        _ = request.respond(Response::from_string(answer.to_string()).with_status_code(status));
    }
}

/// Calls `is_done` until it is true.
#[track_caller]
pub fn wait_until(what: &str, mut is_done: impl FnMut() -> bool) {
    let started = Instant::now();
    while !is_done() {
        assert!(started.elapsed() < Duration::from_secs(60), "gave up waiting until {what}");
        thread::sleep(Duration::from_millis(5));
    }
}
