//! One browser, from its handshake until either side has gone.

use std::error::Error;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::time::Duration;

use entity_net::udp::relay::{Roster, StandIn, Standing, Terms};
use tokio::io::AsyncReadExt;
use tokio::net::UdpSocket;
use tokio::time::{Instant, timeout, timeout_at};
use wtransport::endpoint::IncomingSession;
use wtransport::{Connection, SendStream};

use super::lobby::Place;
use crate::greeting::{Credentials, LONGEST_GREETING, WELCOME};

/// How long a browser has to say who it is.
const GREETING_TIME: Duration = Duration::from_secs(10);

/// How long it has to read a refusal or the server's goodbye, which are lost if this end closes first.
const READING_TIME: Duration = Duration::from_secs(2);

/// A server does not answer a token that it refuses, so this is how long a refusal takes.
const ANSWER_TIME: Duration = Duration::from_secs(3);

/// For a server that is gone without a word. No stall that it announces should be as long.
const LONGEST_SILENCE: Duration = Duration::from_secs(10 * 60);

/// More than the server's longest datagram.
const DATAGRAM_BYTES: usize = 1500;

type Failure = Box<dyn Error + Send + Sync>;

pub(super) async fn run(incoming: IncomingSession, place: Place, terms: Terms) {
    let from = incoming.remote_address();
    if let Err(error) = visit(incoming, place, terms).await {
        log::debug!("the browser at {from} is gone: {error}");
    }
}

async fn visit(incoming: IncomingSession, place: Place, terms: Terms) -> Result<(), Failure> {
    let (browser, mut answer, greeting) = timeout(GREETING_TIME, hear_greeting(incoming)).await??;
    match Relay::open(&greeting, terms).await {
        Ok(mut relay) => {
            timeout(GREETING_TIME, say(&mut answer, WELCOME)).await??;
            drop(place);
            relay.carry(&browser).await?;
        }
        Err(refusal) => {
            log::info!("the browser at {} is refused: {refusal}", browser.remote_address());
            timeout(READING_TIME, say(&mut answer, refusal.as_bytes())).await??;
        }
    }
    Err(timeout(READING_TIME, browser.closed()).await?.into())
}

async fn hear_greeting(
    incoming: IncomingSession,
) -> Result<(Connection, SendStream, Vec<u8>), Failure> {
    let browser = incoming.await?.accept().await?;
    let (answer, stream) = browser.accept_bi().await?;
    let mut greeting = Vec::new();
    stream.take(LONGEST_GREETING as u64).read_to_end(&mut greeting).await?;
    Ok((browser, answer, greeting))
}

async fn say(stream: &mut SendStream, text: &[u8]) -> Result<(), Failure> {
    stream.write_all(text).await?;
    Ok(stream.finish().await?)
}

/// A browser's way to the server.
struct Relay {
    socket: UdpSocket,
    /// The socket's, which is on the `roster`.
    address: SocketAddr,
    roster: Roster,
    stand_in: StandIn,
}

impl Relay {
    /// Shakes hands with the server. The error is for the browser's user.
    async fn open(greeting: &[u8], terms: Terms) -> Result<Self, String> {
        // Whatever address a token names, nothing is sent to any but this server's.
        let server = on_this_machine(terms.address);
        let stand_in = match (Credentials::from_bytes(greeting), terms.needs_tokens) {
            (Some(Credentials::Token(token)), true) => StandIn::with_token(&token),
            (Some(Credentials::Development(user)), false) => StandIn::in_development(server, user),
            (Some(_), true) => {
                return Err("the server needs a token: use `WebClient::connect`".into());
            }
            (Some(_), false) => {
                return Err("the server is in development and takes no token: give it \
                            `Access::tokens`, or use `WebClient::connect_insecure_development`"
                    .into());
            }
            (None, _) => {
                return Err("the page is of another build than the server: reload it".into());
            }
        };
        let stand_in = stand_in.map_err(|error| error.to_string())?;
        let connect = async {
            let socket = UdpSocket::bind((server.ip(), 0)).await?;
            socket.connect(server).await?;
            socket.local_addr().map(|address| (socket, address))
        };
        let (socket, address) =
            connect.await.map_err(|error| format!("the gateway has no socket: {error}"))?;
        terms.roster.addresses().insert(address);
        let mut relay = Self { socket, address, roster: terms.roster, stand_in };
        _ = timeout(ANSWER_TIME, relay.shake_hands()).await;
        match relay.stand_in.standing() {
            Standing::Admitted => Ok(relay),
            Standing::Full => {
                Err("the server is full: try again later, or raise its `Access::max_clients`".into())
            }
            Standing::Asking | Standing::Closed => {
                Err("the server does not answer: check that it runs, and that the token is fresh, \
                     unused, issued with its key and for its address, and for a user who is not connected"
                    .into())
            }
        }
    }

    async fn shake_hands(&mut self) {
        const TURN: Duration = Duration::from_millis(50);
        let (mut buffer, mut last_turn) = ([0; DATAGRAM_BYTES], Instant::now());
        while self.stand_in.standing() == Standing::Asking {
            let elapsed = std::mem::replace(&mut last_turn, Instant::now()).elapsed();
            if let Some(datagram) = self.stand_in.ask(elapsed) {
                _ = self.socket.send(datagram).await;
            }
            if let Ok(Ok(len)) = timeout(TURN, self.socket.recv(&mut buffer)).await {
                self.stand_in.open(&mut buffer[..len]);
            }
        }
    }

    /// Carries packets both ways. One that cannot be sent is lost, as on any link.
    async fn carry(&mut self, browser: &Connection) -> Result<(), Failure> {
        let (mut buffer, mut last_heard) = ([0; DATAGRAM_BYTES], Instant::now());
        while self.stand_in.standing() == Standing::Admitted {
            tokio::select! {
                packet = browser.receive_datagram() => {
                    if let Some(datagram) = self.stand_in.seal(&packet?) {
                        _ = self.socket.send(datagram).await;
                    }
                }
                len = timeout_at(last_heard + LONGEST_SILENCE, self.socket.recv(&mut buffer)) => {
                    if let Ok(len) = len?
                        && let Some(packet) = self.stand_in.open(&mut buffer[..len])
                    {
                        last_heard = Instant::now();
                        _ = browser.send_datagram(packet);
                    }
                }
            }
        }
        Ok(())
    }
}

/// The server learns at once that the browser has gone, and need not wait for its timeout.
impl Drop for Relay {
    fn drop(&mut self) {
        self.roster.addresses().remove(&self.address);
        if let Some(datagram) = self.stand_in.hang_up() {
            _ = self.socket.try_send(datagram);
        }
    }
}

/// Where this machine reaches a socket that is bound to `address`.
fn on_this_machine(mut address: SocketAddr) -> SocketAddr {
    match address.ip() {
        IpAddr::V4(ip) if ip.is_unspecified() => address.set_ip(Ipv4Addr::LOCALHOST.into()),
        IpAddr::V6(ip) if ip.is_unspecified() => address.set_ip(Ipv6Addr::LOCALHOST.into()),
        _ => {}
    }
    address
}
