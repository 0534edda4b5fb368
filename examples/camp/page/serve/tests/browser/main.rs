//! The camp's page in headless Chromium, against the camp's real server. It needs `chromedriver`.
#![cfg(unix)]

mod chromium;
mod process;

use std::net::SocketAddr;
use std::path::Path;
use std::process::Command;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant, SystemTime};

use camp::{Chest, Hero, Player};
use chromium::Chromium;
use entity_core::prelude::*;
use entity_net::Client;
use entity_net::prelude::*;
use entity_net::udp::{PrivateKey, UdpClient};
use process::Process;
use tempfile::TempDir;

/// A server, the page's web server, and a browser.
struct Stage {
    browser: Chromium,
    server: Process,
    address: SocketAddr,
    gateway: String,
    certificate_hash: Vec<u8>,
    page: String,
    _site: Process,
    _folder: TempDir,
    /// The tests take turns, since each builds the same files.
    _turn: MutexGuard<'static, ()>,
}

impl Stage {
    fn new(key: Option<&PrivateKey>) -> Self {
        static TURN: Mutex<()> = Mutex::new(());
        let turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
        let folder = tempfile::tempdir().unwrap();
        // On Unix, `cargo run` becomes the program that it has built.
        let mut command = Command::new(env!("CARGO"));
        let manifest = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../server/Cargo.toml");
        command.args(["run", "--quiet", "--features", "web", "--manifest-path"]).arg(manifest);
        command.args(["--", "--listen", "127.0.0.1:0", "--listen-web", "127.0.0.1:0", "--save"]);
        command.arg(folder.path().join("save")).env_remove("AGONES_SDK_HTTP_PORT");
        if let Some(key) = key {
            std::fs::write(folder.path().join("key"), key.to_bytes()).unwrap();
            command.arg("--key").arg(folder.path().join("key"));
        }
        let mut server = Process::start(&mut command);
        let browsers = server.line_after("browsers: ");
        let (gateway, hash) = browsers.split_once(" with the certificate ").unwrap();
        let byte_at = |at: usize| u8::from_str_radix(&hash[at * 2..][..2], 16).unwrap();
        let mut site =
            Process::start(Command::new(env!("CARGO_BIN_EXE_camp-page-serve")).arg("127.0.0.1:0"));
        Self {
            page: format!("{}/?gateway={gateway}", site.line_after("open ")),
            browser: Chromium::start(),
            address: server.line_after("native clients: ").parse().unwrap(),
            gateway: gateway.to_owned(),
            certificate_hash: (0..32).map(byte_at).collect(),
            server,
            _site: site,
            _folder: folder,
            _turn: turn,
        }
    }

    /// Has the page's login service give these tokens, one for each attempt.
    fn hand_out(&self, tokens: &[Vec<u8>], with_hash: bool) {
        let Self { gateway, certificate_hash: hash, .. } = self;
        self.browser.prepare(&format!(
            "{{ const tokens = {tokens:?};
                globalThis.fetchTicket = async () => ({{
                    url: 'https://{gateway}',
                    token: new Uint8Array(tokens.shift()),
                    certificateHash: {with_hash} ? new Uint8Array({hash:?}) : undefined,
                }}); }}"
        ));
    }

    #[track_caller]
    fn wait_for_status(&self, part: &str) {
        let started = Instant::now();
        while !self.browser.status().contains(part) {
            let status = self.browser.status();
            assert!(started.elapsed() < PATIENCE, "the page says {status:?}, and not {part:?}");
            std::thread::sleep(Duration::from_millis(20));
        }
    }
}

const PATIENCE: Duration = Duration::from_secs(30);

fn client() -> Client {
    Client::new(camp::rules(), camp::config().timeout(PATIENCE)).unwrap()
}

#[track_caller]
fn watch_until(native: &mut UdpClient, what: &str, mut is_done: impl FnMut(&World) -> bool) {
    let started = Instant::now();
    while !is_done(native.world()) {
        assert!(started.elapsed() < PATIENCE, "gave up waiting until {what}: {}", native.status());
        native.update();
        std::thread::sleep(Duration::from_millis(5));
    }
}

/// Keeps the native client running, so that the server does not time it out while a page loads.
fn beside(native: &mut UdpClient, work: impl FnOnce() + Send) {
    std::thread::scope(|scope| {
        let work = scope.spawn(work);
        while !work.is_finished() {
            native.update();
            std::thread::sleep(Duration::from_millis(5));
        }
    });
}

fn the_other_hero(world: &World) -> Option<(EntityRef<Hero>, &Hero)> {
    world.iter::<Hero>().find(|&(hero, _)| !world.is_mine(hero))
}

#[test]
fn a_page_plays_beside_a_native_client_and_is_the_same_hero_after_a_reload() {
    let stage = Stage::new(None);
    let browser = &stage.browser;
    browser.open(&stage.page);
    stage.wait_for_status("Coins 0");
    let mut native =
        UdpClient::connect_user_insecure_development(client(), stage.address, 1).unwrap();
    watch_until(&mut native, "both are there", |world| world.iter::<Hero>().count() == 2);
    let (hero, _) = the_other_hero(native.world()).unwrap();

    // It starts 2 m from the chest, and goes in taps. On a slow machine one may carry it past.
    watch_until(&mut native, "the page's hero has walked", |world| {
        let x = world.get(hero).unwrap().body.position.x;
        let key = if x < 1.3 { 'd' } else { 'a' };
        let is_there = (1.3..4.0).contains(&x);
        if !is_there {
            browser.key("keyDown", key);
            std::thread::sleep(Duration::from_millis(30));
            browser.key("keyUp", key);
            std::thread::sleep(Duration::from_millis(300));
        }
        is_there
    });
    ["keyDown", "keyUp"].into_iter().for_each(|action| browser.key(action, 'e'));
    stage.wait_for_status("You found 5 coins.");
    watch_until(&mut native, "the chest is empty", |world| {
        world.iter::<Chest>().any(|it| it.1.coins == 0)
    });
    let pixel = "return [...document.querySelector('canvas').getContext('2d').getImageData(420, 240, 1, 1).data]";
    assert_eq!(
        browser.run(pixel),
        serde_json::json!([0xf0, 0x7a, 0x22, 0xff]),
        "the fire is drawn"
    );

    let first_owner = native.world().owner(hero);
    beside(&mut native, || browser.reload());
    watch_until(&mut native, "it has its coins", |_| browser.status().contains("Coins 5"));
    watch_until(&mut native, "it is back", |world| world.owner(hero) > first_owner);
    assert_eq!(native.world().iter::<Hero>().count(), 2);
    assert_eq!(Player::hero(native.world()).unwrap().1.coins, 0);

    stage.server.terminate();
    stage.wait_for_status("disconnected: the server shut down");
}

#[test]
fn one_users_tokens_work_natively_and_in_a_page_and_a_bad_one_is_refused() {
    let key = PrivateKey::generate();
    let stage = Stage::new(Some(&key));
    let token = |key: &PrivateKey| key.issue_token(stage.address, 42, SystemTime::now());
    stage.hand_out(&[token(&PrivateKey::generate()).to_bytes()], true);
    stage.browser.open(&stage.page);
    stage.wait_for_status("issued with its key");

    let mut native = UdpClient::connect(client(), token(&key)).unwrap();
    watch_until(&mut native, "it has a hero", |world| Player::hero(world).is_some());
    stage.hand_out(&[token(&key).to_bytes()], true);
    let browser = &stage.browser;
    beside(&mut native, || browser.reload());
    watch_until(&mut native, "it is replaced", |world| Player::hero(world).is_none());
    stage.wait_for_status("Coins 0");
    assert_eq!(native.status().to_string(), "disconnected: the same user connected again");
}

#[test]
fn a_refused_certificate_and_a_browser_without_webtransport_are_told_so() {
    let key = PrivateKey::generate();
    let stage = Stage::new(Some(&key));
    stage.browser.open(&format!("{}/", stage.page));
    stage.wait_for_status("give a host and a port");
    stage.browser.open(&stage.page);
    stage.wait_for_status("no gateway in development answers");

    stage.hand_out(&[key.issue_token(stage.address, 1, SystemTime::now()).to_bytes()], false);
    stage.browser.reload();
    stage.wait_for_status("its certificate is refused");

    stage.browser.prepare("delete globalThis.WebTransport");
    stage.browser.reload();
    stage.wait_for_status("The game cannot start: this browser has no WebTransport");
}

#[test]
fn a_tab_that_was_long_in_the_background_says_so_and_rejoins() {
    let stage = Stage::new(None);
    stage.browser.open(&stage.page);
    stage.wait_for_status("Coins 0");
    stage.browser.run(
        "const status = document.querySelector('#status');
         globalThis.lines = [];
         new MutationObserver(() => lines.push(status.textContent)).observe(status, { childList: true });",
    );
    let mut native =
        UdpClient::connect_user_insecure_development(client(), stage.address, 1).unwrap();
    watch_until(&mut native, "both are there", |world| world.iter::<Hero>().count() == 2);
    let (hero, _) = the_other_hero(native.world()).unwrap();
    let first_owner = native.world().owner(hero);

    stage.browser.in_the_background(|| {
        let started = Instant::now();
        watch_until(&mut native, "the server's timeout has passed", |_| {
            started.elapsed().as_secs() > 11
        });
    });
    watch_until(&mut native, "it is back", |world| world.owner(hero) > first_owner);
    stage.wait_for_status("Coins 0");
    let lines = stage.browser.run("return lines.join()");
    assert!(lines.as_str().unwrap().contains("the page was in the background"), "{lines}");
}

#[test]
fn a_tab_whose_user_has_moved_on_while_it_was_in_the_background_stays_out() {
    let stage = Stage::new(None);
    stage.browser.prepare("localStorage.user = 7");
    stage.browser.open(&stage.page);
    stage.wait_for_status("Coins 0");
    let mut native =
        UdpClient::connect_user_insecure_development(client(), stage.address, 7).unwrap();
    stage.browser.in_the_background(|| {
        let started = Instant::now();
        watch_until(&mut native, "the server's timeout has passed", |_| {
            started.elapsed().as_secs() > 11
        });
    });
    watch_until(&mut native, "the page knows why", |_| {
        stage.browser.status().contains("the same user connected again")
    });
    assert!(Player::hero(native.world()).is_some());
}
