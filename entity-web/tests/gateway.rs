//! A gateway as a browser meets it, with a WebTransport client in the browser's place.
#![cfg(all(feature = "gateway", not(target_family = "wasm")))]

use std::time::{Duration, SystemTime};

use entity_core::prelude::*;
use entity_net::prelude::*;
use entity_net::udp::{Access, PrivateKey, UdpServer};
use entity_net::{Client, DisconnectReason, Server};
use entity_web::{Certificate, Gateway, MAX_PACKET_BYTES, WebError};
use tokio::io::AsyncReadExt;
use tokio::time::{sleep, timeout};
use wtransport::tls::Sha256Digest;
use wtransport::tls::self_signed::time::OffsetDateTime;
use wtransport::{ClientConfig, Connection, Endpoint, Identity};

const FRAME: Duration = Duration::from_millis(5);
const PATIENCE: Duration = Duration::from_secs(60);

#[entity]
struct Map {
    #[sync]
    heights: Vec<u32>,
}

fn game() -> WorldBuilder {
    World::builder().register::<Map>()
}

fn config() -> Config {
    Config::new().max_packet_bytes(MAX_PACKET_BYTES)
}

fn bind(config: Config, access: Access) -> UdpServer {
    UdpServer::bind(Server::new(game(), config).unwrap(), "127.0.0.1:0", access).unwrap()
}

struct Stage {
    server: UdpServer,
    gateway: Gateway,
    hash: [u8; 32],
}

impl Stage {
    fn new(access: Access) -> Self {
        let (server, certificate) = (bind(config(), access), Certificate::self_signed().unwrap());
        let hash = certificate.hash();
        Self { gateway: Gateway::open(&server, "127.0.0.1:0", certificate).unwrap(), server, hash }
    }

    /// Says this, and gives the gateway's answer. The server runs meanwhile.
    async fn greet(&mut self, greeting: &[u8]) -> (Connection, String) {
        let config = ClientConfig::builder().with_bind_address(([127, 0, 0, 1], 0).into());
        let config = config.with_server_certificate_hashes([Sha256Digest::new(self.hash)]).build();
        let url = format!("https://{}", self.gateway.local_addr());
        let greet = async {
            let connection = Endpoint::client(config).unwrap().connect(url).await.unwrap();
            let (mut to, mut from) = connection.open_bi().await.unwrap().await.unwrap();
            to.write_all(greeting).await.unwrap();
            _ = to.finish().await;
            let mut answer = String::new();
            from.read_to_string(&mut answer).await.unwrap();
            (connection, answer)
        };
        let mut greet = std::pin::pin!(timeout(PATIENCE, greet));
        loop {
            self.server.update();
            if let Ok(outcome) = timeout(FRAME, &mut greet).await {
                return outcome.unwrap();
            }
        }
    }

    async fn play_until(
        &mut self,
        connection: &Connection,
        is_done: impl Fn(&World) -> bool,
    ) -> Client {
        let mut client = Client::new(game(), config()).unwrap();
        let play = async {
            while !is_done(client.world()) {
                while let Some(packet) = client.poll_packet() {
                    connection.send_datagram(packet).unwrap();
                }
                self.server.update();
                sleep(FRAME).await;
                while let Ok(packet) = timeout(Duration::ZERO, connection.receive_datagram()).await
                {
                    client.handle_packet(&packet.unwrap());
                }
                client.advance(FRAME);
            }
        };
        timeout(PATIENCE, play).await.unwrap();
        client
    }
}

#[tokio::test]
async fn a_tokens_holder_gets_a_large_world_and_is_missed_at_once_when_gone() {
    let key = PrivateKey::generate();
    let mut stage = Stage::new(Access::tokens(&key));
    let world = stage.server.world_mut();
    let (joins, ends) = (world.listen::<Connected>(), world.listen::<Disconnected>());
    let heights: Vec<_> = (0..50_000_u32).map(|at| at.wrapping_pow(3)).collect();
    let map = world.spawn::<Map>(|map| map.heights.clone_from(&heights));
    let token = key.issue_token(stage.server.local_addr(), 42, SystemTime::now()).to_bytes();
    let greeting = [b"t", &*token].concat();

    let (connection, answer) = stage.greet(&greeting).await;
    assert_eq!(answer, "welcome");
    let client = stage.play_until(&connection, |world| world.is_alive(map)).await;
    assert_eq!(client.world().get(map).unwrap().heights, heights);
    assert_eq!(joins.drain().map(|it| it.1.user_id).collect::<Vec<_>>(), [Some(42)]);

    connection.close(0_u32.into(), b"");
    let (_, answer) = stage.greet(&greeting).await;
    assert!(answer.contains("fresh, unused"), "{answer}");
    assert_eq!(ends.drain().map(|it| it.1.reason).collect::<Vec<_>>(), [DisconnectReason::Left]);
}

#[tokio::test]
async fn a_browser_that_is_kicked_learns_why_and_loses_its_connection() {
    let mut stage = Stage::new(Access::insecure_development());
    let joins = stage.server.world_mut().listen::<Connected>();
    let map = stage.server.world_mut().spawn::<Map>(|_| ());
    let (connection, _) = stage.greet(b"a").await;
    let mut client = stage.play_until(&connection, |world| world.is_alive(map)).await;

    let (_, joined) = joins.drain().next().unwrap();
    stage.server.world_mut().kick(joined.client, "no running");
    let hear_all = async {
        loop {
            stage.server.update();
            match timeout(FRAME, connection.receive_datagram()).await {
                Ok(Ok(packet)) => client.handle_packet(&packet),
                Ok(Err(_)) => return,
                Err(_) => {}
            }
        }
    };
    timeout(PATIENCE, hear_all).await.unwrap();
    client.disconnect(DisconnectReason::Left);
    assert!(client.status().to_string().contains("no running"), "{}", client.status());
}

#[tokio::test]
async fn each_refusal_names_its_cause() {
    let mut with_key = Stage::new(Access::tokens(&PrivateKey::generate()));
    for (greeting, cause) in [
        (&b"a"[..], "needs a token"),
        (b"u12345678", "needs a token"),
        (b"tjunk", "not a connect token"),
        (b"", "another build"),
        (b"u123", "another build"),
    ] {
        let (_, answer) = with_key.greet(greeting).await;
        assert!(answer.contains(cause), "{answer}");
    }
    let mut for_one = Stage::new(Access::insecure_development().max_clients(1));
    assert!(for_one.greet(b"tjunk").await.1.contains("takes no token"));
    let (_first, answer) = for_one.greet(b"a").await;
    assert_eq!(answer, "welcome");
    assert!(for_one.greet(b"a").await.1.contains("is full"));
}

#[tokio::test]
async fn a_certificate_from_files_replaces_the_first_while_a_browser_plays_on() {
    let mut stage = Stage::new(Access::insecure_development());
    let (first, _) = stage.greet(b"a").await;

    let identity = Identity::self_signed(["localhost"]).unwrap();
    let folder = tempfile::tempdir().unwrap();
    let [chain, key] = ["chain.pem", "key.pem"].map(|name| folder.path().join(name));
    let as_notepad_saves =
        |text: String| format!("\u{feff}{}", text.replace('\r', "").replace('\n', "\r\n"));
    std::fs::write(&chain, as_notepad_saves(identity.certificate_chain().as_slice()[0].to_pem()))
        .unwrap();
    std::fs::write(&key, as_notepad_saves(identity.private_key().to_secret_pem())).unwrap();
    let certificate = Certificate::from_pem_files(&chain, &key).unwrap();
    stage.hash = certificate.hash();
    stage.gateway.set_certificate(certificate);

    let map = stage.server.world_mut().spawn::<Map>(|_| ());
    stage.play_until(&first, |world| world.is_alive(map)).await;
    assert_eq!(stage.greet(b"a").await.1, "welcome");

    let error = |chain, key| Certificate::from_pem_files(chain, key).unwrap_err().to_string();
    assert!(error(&key, &chain).contains("key.pem holds no certificate"));
    assert!(error(&chain, &chain).contains("chain.pem holds no unencrypted private key"));
    let another = Identity::self_signed(["localhost"]).unwrap();
    std::fs::write(&key, another.private_key().to_secret_pem()).unwrap();
    assert!(error(&chain, &key).contains("the key must be that of the chain's first certificate"));

    let then = OffsetDateTime::now_utc() - Duration::from_secs(100 * 24 * 60 * 60);
    let old = Identity::self_signed_builder().subject_alt_names(["localhost"]).not_before(then);
    let old = old.validity_days(90).build().unwrap().certificate_chain().as_slice()[0].to_pem();
    std::fs::write(&chain, &old).unwrap();
    assert!(error(&chain, &key).contains("chain.pem expired on"));
    std::fs::write(&chain, &old[..100]).unwrap();
    assert!(error(&chain, &key).contains("cut short"));
}

#[test]
fn a_gateway_that_could_not_work_is_not_opened() {
    let open = |server: &UdpServer, address: &str| {
        Gateway::open(server, address, Certificate::self_signed().unwrap()).unwrap_err()
    };
    let with_long_packets = bind(Config::new(), Access::insecure_development());
    assert!(matches!(open(&with_long_packets, "127.0.0.1:0"), WebError::PacketsTooLong));
    let server = bind(config(), Access::insecure_development());
    assert!(matches!(open(&server, &server.local_addr().to_string()), WebError::Bind { .. }));
    assert!(matches!(open(&server, "127.0.0.1"), WebError::Address { .. }));
}
