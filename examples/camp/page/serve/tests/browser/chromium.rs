//! Headless Chromium, through the `chromedriver` on the path.

use std::os::unix::fs::MetadataExt;
use std::process::Command;

use minreq::{Method, Request};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::process::Process;

pub struct Chromium {
    session: String,
    _driver: Process,
    _profile: TempDir,
}

fn call(method: Method, url: &str, body: &Value) -> Result<Value, String> {
    let response = Request::new(method, url).with_body(body.to_string()).with_timeout(60).send();
    let response = response.map_err(|error| error.to_string())?;
    let mut answer: Value =
        serde_json::from_slice(response.as_bytes()).map_err(|it| it.to_string())?;
    if response.status_code == 200 { Ok(answer["value"].take()) } else { Err(answer.to_string()) }
}

impl Chromium {
    pub fn start() -> Self {
        let mut driver = Process::start(Command::new("chromedriver").arg("--port=0"));
        let port = driver.line_after("ChromeDriver was started successfully on port ");
        let sessions = format!("http://127.0.0.1:{}/session", port.trim_end_matches('.'));
        let profile = tempfile::tempdir().unwrap();
        let profile_flag = format!("--user-data-dir={}", profile.path().display());
        let mut flags = vec![
            "--headless",
            "--disable-gpu",
            "--no-first-run",
            "--window-size=900,740",
            &profile_flag,
            // It talks to this machine alone.
            "--disable-background-networking",
            "--disable-component-update",
            "--disable-sync",
            "--no-proxy-server",
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        ];
        let is_root = profile.path().metadata().unwrap().uid() == 0;
        flags.extend(is_root.then_some("--no-sandbox"));
        let wishes = json!({ "alwaysMatch": { "goog:chromeOptions": { "args": flags } } });
        let session = call(Method::Post, &sessions, &json!({ "capabilities": wishes })).unwrap();
        let session = format!("{sessions}/{}", session["sessionId"].as_str().unwrap());
        Self { session, _driver: driver, _profile: profile }
    }

    fn post(&self, path: &str, body: Value) -> Value {
        call(Method::Post, &format!("{}/{path}", self.session), &body).unwrap()
    }

    pub fn open(&self, url: &str) {
        self.post("url", json!({ "url": url }));
    }

    pub fn reload(&self) {
        self.post("refresh", json!({}));
    }

    /// Has a script run before the page's own, in each page that is opened from now on.
    pub fn prepare(&self, script: &str) {
        let command = "Page.addScriptToEvaluateOnNewDocument";
        self.post("goog/cdp/execute", json!({ "cmd": command, "params": { "source": script } }));
    }

    /// What a function with this body returns in the page.
    pub fn run(&self, body: &str) -> Value {
        self.post("execute/sync", json!({ "script": body, "args": [] }))
    }

    /// The line under the canvas.
    pub fn status(&self) -> String {
        self.run("return document.querySelector('#status').textContent")
            .as_str()
            .unwrap()
            .to_owned()
    }

    /// `action` is `keyDown` or `keyUp`.
    pub fn key(&self, action: &str, key: char) {
        let keyboard =
            json!({ "type": "key", "id": "keys", "actions": [{ "type": action, "value": key }] });
        self.post("actions", json!({ "actions": [keyboard] }));
    }

    /// Has another tab in front while `meanwhile` runs.
    pub fn in_the_background(&self, meanwhile: impl FnOnce()) {
        let page = call(Method::Get, &format!("{}/window", self.session), &json!({})).unwrap();
        let other = self.post("window/new", json!({ "type": "tab" }));
        self.post("window", json!({ "handle": other["handle"] }));
        meanwhile();
        self.post("window", json!({ "handle": page }));
    }
}

impl Drop for Chromium {
    fn drop(&mut self) {
        // That ends the browser, which would outlive its driver.
        _ = call(Method::Delete, &self.session, &json!({}));
    }
}
