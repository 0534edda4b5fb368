//! The server as a process: under a stand-in sidecar and without one, killed and started again.
#![cfg(unix)]

#[path = "../../../../entity-agones/tests/stand_in/mod.rs"]
mod stand_in;

use std::io::{BufRead, BufReader};
use std::net::{SocketAddr, UdpSocket};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, ExitStatus, Stdio};
use std::time::{Duration, SystemTime};

use camp::{Cart, Chest, Keys, Player, Vec2, Wolf};
use entity_core::prelude::*;
use entity_net::udp::{PrivateKey, UdpClient};
use entity_net::{Client, DisconnectReason, Status};
use stand_in::{StandIn, wait_until};

struct Process {
    child: Child,
    /// It stays open, so that the server can go on printing.
    _output: BufReader<ChildStdout>,
    address: SocketAddr,
}

fn command(folder: &Path, sidecar: Option<&StandIn>) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_camp-server"));
    let port = sidecar.map_or(String::new(), |sidecar| sidecar.port().to_string());
    command.current_dir(folder).env("AGONES_SDK_HTTP_PORT", port).args(["--listen", "127.0.0.1:0"]);
    if cfg!(feature = "web") {
        command.args(["--listen-web", "127.0.0.1:0"]);
    }
    command
}

impl Process {
    fn start(command: &mut Command) -> Self {
        let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
        let mut output = BufReader::new(child.stdout.take().unwrap());
        let mut lines = (&mut output).lines().map(Result::unwrap);
        let address = lines.find_map(|line| line.strip_prefix("native clients: ")?.parse().ok());
        Self { child, _output: output, address: address.expect("the server does not start") }
    }

    fn terminate(&self) {
        let kill = format!("kill -TERM {}", self.child.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    }

    fn wait_for_exit(&mut self) -> ExitStatus {
        wait_until("the server exits", || self.child.try_wait().unwrap().is_some());
        self.child.wait().unwrap()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

/// A sidecar, and the node's port that it gives the server. Tokens name that, and not the server's own.
fn sidecar() -> (StandIn, UdpSocket) {
    let (sidecar, public) = (StandIn::start(0), UdpSocket::bind("127.0.0.1:0").unwrap());
    sidecar.state().game_port = public.local_addr().unwrap().port();
    sidecar.state().address = "127.0.0.1";
    (sidecar, public)
}

/// Carries one client's datagrams between a node's port and the server, until they stop.
fn forward(public: UdpSocket, server: SocketAddr) {
    public.set_read_timeout(Some(Duration::from_secs(10))).unwrap();
    std::thread::spawn(move || {
        let (mut buffer, mut client) = ([0; 1500], server);
        while let Ok((len, from)) = public.recv_from(&mut buffer) {
            if from != server {
                client = from;
            }
            _ = public.send_to(&buffer[..len], if from == server { client } else { server });
        }
    });
}

fn client() -> Client {
    Client::new(camp::rules(), camp::config()).unwrap()
}

fn in_development(server: &Process) -> UdpClient {
    UdpClient::connect_user_insecure_development(client(), server.address, 7).unwrap()
}

#[track_caller]
fn play_until(client: &mut UdpClient, what: &str, mut is_done: impl FnMut(&mut UdpClient) -> bool) {
    wait_until(what, || {
        client.update();
        is_done(client)
    });
}

fn loot_a_chest(client: &mut UdpClient) {
    play_until(client, "the hero is at the chest", |client| {
        let Some((_, hero)) = Player::hero(client.world()) else { return false };
        let way = Vec2::new(3.0, 0.0) - hero.body.position;
        let is_there = way.length() < 1.0;
        let walk = if is_there { Vec2::ZERO } else { way };
        Player::press(client.world_mut(), Keys { walk, interact: is_there, swing: false });
        is_there
    });
    play_until(client, "it has coins", |it| Player::summary(it.world()).contains("found"));
}

#[track_caller]
fn assert_world_is_whole(client: &mut UdpClient) {
    play_until(client, "the hero is back", |client| Player::hero(client.world()).is_some());
    let world = client.world();
    let (_, hero) = Player::hero(world).unwrap();
    assert!(hero.coins == 5 && hero.body.position.x > 1.5);
    let chests = world.iter::<Chest>().map(|(_, it)| (it.coins, it.refill.is_running(world)));
    assert_eq!(chests.collect::<Vec<_>>(), [(0, true), (5, false), (5, false)]);
    assert_eq!((world.iter::<Wolf>().count(), world.iter::<Cart>().count()), (3, 1));
}

#[test]
fn after_sigterm_under_a_sidecar_the_next_server_has_the_whole_world() {
    let (folder, key) = (tempfile::tempdir().unwrap(), PrivateKey::generate());
    std::fs::write(folder.path().join("key"), key.to_bytes()).unwrap();
    for is_first in [true, false] {
        let (sidecar, public) = sidecar();
        let mut command = command(folder.path(), Some(&sidecar));
        let mut server = Process::start(command.args(["--key", "key"]));
        wait_until("it is ready", || sidecar.state().state == "Ready");
        sidecar.state().state = "Allocated";
        let token = key.issue_token(public.local_addr().unwrap(), 7, SystemTime::now());
        forward(public, server.address);
        let mut client = UdpClient::connect(client(), token).unwrap();
        if is_first {
            loot_a_chest(&mut client)
        } else {
            assert_world_is_whole(&mut client)
        }
        play_until(&mut client, "the sidecar has heard all", |_| {
            sidecar.count("POST /health") > 0 && sidecar.state().players == Some(1)
        });

        server.terminate();
        play_until(&mut client, "it is told", |client| client.status() != &Status::Connected);
        assert_eq!(client.status(), &Status::Disconnected(DisconnectReason::ShutDown));
        assert!(server.wait_for_exit().success());
        assert_eq!(sidecar.state().state, "Shutdown");
    }
}

#[test]
fn with_no_sidecar_it_just_runs_and_a_crash_loses_only_the_last_interval() {
    let folder = tempfile::tempdir().unwrap();
    let start = || Process::start(command(folder.path(), None).args(["--save-every", "1"]));
    let server = start();
    let mut client = in_development(&server);
    loot_a_chest(&mut client);
    play_until(&mut client, "that is saved", |_| {
        let mut world = camp::rules().build().unwrap();
        entity_save::load_from(&mut world, folder.path().join("camp.save")).unwrap();
        world.iter::<Chest>().any(|(_, chest)| chest.coins == 0)
    });
    drop(server);
    assert_world_is_whole(&mut in_development(&start()));
}

#[test]
fn a_sidecar_that_hangs_stalls_no_tick() {
    let (folder, (sidecar, _)) = (tempfile::tempdir().unwrap(), sidecar());
    let server = Process::start(&mut command(folder.path(), Some(&sidecar)));
    sidecar.state().hangs_on = Some("/");
    loot_a_chest(&mut in_development(&server));
    assert_eq!(sidecar.state().players, Some(0));
}

#[test]
fn an_allocated_server_ends_when_its_players_have_gone() {
    let (folder, (sidecar, _)) = (tempfile::tempdir().unwrap(), sidecar());
    let mut command = command(folder.path(), Some(&sidecar));
    let mut server = Process::start(command.args(["--end-after", "1"]));
    let mut client = in_development(&server);
    play_until(&mut client, "it is counted", |_| sidecar.state().players == Some(1));
    wait_until("it is ready", || sidecar.state().state == "Ready");
    sidecar.state().state = "Allocated";
    drop(client);
    assert!(server.wait_for_exit().success());
    assert_eq!(sidecar.state().state, "Shutdown");
}

#[test]
fn a_save_that_cannot_be_read_is_named_and_left_as_it_is() {
    let folder = tempfile::tempdir().unwrap();
    let save = folder.path().join("camp.save");
    std::fs::write(&save, "my notes").unwrap();
    let output = command(folder.path(), None).output().unwrap();
    assert!(
        String::from_utf8_lossy(&output.stderr).starts_with("error: camp.save cannot be loaded")
    );
    assert_eq!(
        (output.status.code(), std::fs::read(save).unwrap()),
        (Some(1), b"my notes".to_vec())
    );
}
