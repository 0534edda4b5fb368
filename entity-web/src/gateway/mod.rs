//! The server's end. For each browser it stands in as a UDP client of the server, on this machine.
//! So tokens, user ids, limits and rejoining are the `UdpServer`'s own, for both kinds of client.

mod certificate;
mod hash_page;
mod lobby;
mod visit;

use std::net::{SocketAddr, TcpListener, ToSocketAddrs, UdpSocket};
use std::thread::{self, JoinHandle};
use std::time::Duration;
use std::{fmt, io};

pub use certificate::Certificate;
use entity_net::udp::UdpServer;
use entity_net::udp::relay::Terms;
use lobby::{Lobby, NoPlace};
use tokio::sync::watch;
use tokio::task::JoinSet;
use wtransport::config::QuicTransportConfig;
use wtransport::endpoint::endpoint_side;
use wtransport::{Endpoint, ServerConfig};

use crate::{MAX_PACKET_BYTES, WebError};

/// What one connection may have waiting: in its streams, and in its datagrams each way.
const BUFFER_BYTES: u32 = 128 * 1024;

/// Of each kind. HTTP/3 takes three one-way streams, and the session and the greeting a two-way one each.
const MOST_STREAMS: u32 = 8;

/// How many ports the system may pick before one is also free for TCP.
const PORT_ATTEMPTS: usize = 16;

/// A page in the background sends nothing itself, and must not be taken for gone.
const KEEP_ALIVE: Duration = Duration::from_secs(5);

/// As a gateway closes, the server's last packets get this long to pass it, and so does its own goodbye.
const PARTING_TIME: Duration = Duration::from_millis(100);

/// Lets browsers into a [`UdpServer`], from a thread of its own, until it is dropped.
///
/// Drop it after the server has shut down, so that the browsers learn why their game ends.
#[must_use = "browsers can join only until it is dropped"]
pub struct Gateway {
    address: SocketAddr,
    /// Its end tells the thread to finish.
    certificate: Option<watch::Sender<Certificate>>,
    thread: Option<JoinHandle<()>>,
}

impl Gateway {
    /// Listens at a UDP address of this machine, with another port than the server's. With port 0,
    /// the system picks a free one.
    ///
    /// If the server is in development, it also tells the certificate's hash by HTTP, at the TCP port
    /// of that number.
    pub fn open(
        server: &UdpServer,
        address: impl ToSocketAddrs,
        certificate: Certificate,
    ) -> Result<Self, WebError> {
        let terms = server.relay_terms();
        if terms.max_packet_bytes > MAX_PACKET_BYTES {
            return Err(WebError::PacketsTooLong);
        }
        let addresses = address.to_socket_addrs().map_err(|source| WebError::Address { source })?;
        let addresses: Vec<_> = addresses.collect();
        let Some(&address) = addresses.first() else {
            return Err(WebError::Address { source: io::Error::other("it names no address") });
        };
        Self::start(terms, &addresses, certificate)
            .map_err(|source| WebError::Bind { address, source })
    }

    fn start(terms: Terms, addresses: &[SocketAddr], certificate: Certificate) -> io::Result<Self> {
        let (socket, hash_page) = bind(addresses, !terms.needs_tokens)?;
        let address = socket.local_addr()?;
        let (sender, receiver) = watch::channel(certificate);
        let (started, has_started) = std::sync::mpsc::channel();
        // The runtime lives on this thread alone, so that the caller may be inside another.
        let thread = thread::Builder::new().name("entity-web".to_owned()).spawn(move || {
            let run = || {
                let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
                runtime.block_on(async {
                    let endpoint = Endpoint::server(config(socket, &receiver.borrow()))?;
                    if let Some(listener) = hash_page {
                        hash_page::start(listener, receiver.clone())?;
                    }
                    _ = started.send(Ok(()));
                    serve(endpoint, terms, receiver).await;
                    Ok(())
                })
            };
            _ = started.send(run());
        })?;
        has_started.recv().map_err(io::Error::other).flatten()?;
        Ok(Self { address, certificate: Some(sender), thread: Some(thread) })
    }

    /// Where it listens.
    pub fn local_addr(&self) -> SocketAddr {
        self.address
    }

    /// Shows a renewed certificate to the browsers that come from now on. The others play on.
    pub fn set_certificate(&mut self, certificate: Certificate) {
        if let Some(sender) = &self.certificate {
            sender.send_replace(certificate);
        }
    }
}

impl Drop for Gateway {
    fn drop(&mut self) {
        self.certificate = None;
        // A panic has printed itself already.
        _ = self.thread.take().map(JoinHandle::join);
    }
}

impl fmt::Debug for Gateway {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Gateway").field("address", &self.address).finish_non_exhaustive()
    }
}

/// Gives the gateway's socket and, if it is wanted, a TCP listener at the same address.
fn bind(addresses: &[SocketAddr], with_tcp: bool) -> io::Result<(UdpSocket, Option<TcpListener>)> {
    let attempt = || {
        let socket = UdpSocket::bind(addresses)?;
        let listener = with_tcp.then(|| TcpListener::bind(socket.local_addr()?)).transpose()?;
        Ok((socket, listener))
    };
    let takes_any_port = addresses.iter().all(|address| address.port() == 0);
    let mut outcome = attempt();
    for _ in 1..PORT_ATTEMPTS {
        if takes_any_port && outcome.is_err() {
            outcome = attempt();
        }
    }
    outcome
}

fn config(socket: UdpSocket, certificate: &Certificate) -> ServerConfig {
    with_certificate(ServerConfig::builder().with_bind_socket(socket), certificate)
}

fn with_certificate(
    builder: wtransport::config::ServerConfigBuilder<wtransport::config::states::WantsIdentity>,
    certificate: &Certificate,
) -> ServerConfig {
    // QUIC's defaults are for large downloads, and would let a stranger fill hundreds of megabytes.
    let mut transport = QuicTransportConfig::default();
    transport
        .max_concurrent_bidi_streams(MOST_STREAMS.into())
        .max_concurrent_uni_streams(MOST_STREAMS.into())
        .receive_window(BUFFER_BYTES.into())
        .datagram_receive_buffer_size(Some(BUFFER_BYTES as usize))
        .datagram_send_buffer_size(BUFFER_BYTES as usize)
        .keep_alive_interval(Some(KEEP_ALIVE));
    builder.with_custom_tls_and_transport(certificate.tls.clone(), transport).build()
}

/// Takes browsers until the gateway is dropped.
async fn serve(
    endpoint: Endpoint<endpoint_side::Server>,
    terms: Terms,
    mut certificate: watch::Receiver<Certificate>,
) {
    let (lobby, mut visits) = (Lobby::default(), JoinSet::new());
    loop {
        tokio::select! {
            Some(_) = visits.join_next() => {}
            incoming = endpoint.accept() => {
                match lobby.enter(incoming.remote_address().ip(), incoming.remote_address_validated()) {
                    Ok(place) => _ = visits.spawn(visit::run(incoming, place, terms.clone())),
                    Err(NoPlace::Unproven) => incoming.retry(),
                    Err(NoPlace::Full) => incoming.refuse(),
                }
            }
            changed = certificate.changed() => {
                if changed.is_err() {
                    break;
                }
                // The address is not used, since it does not bind again.
                let builder = ServerConfig::builder().with_bind_default(0);
                _ = endpoint.reload_config(with_certificate(builder, &certificate.borrow()), false);
            }
        }
    }
    if !visits.is_empty() {
        tokio::time::sleep(PARTING_TIME).await;
    }
    endpoint.close(0_u32.into(), b"the gateway has closed");
    let parting = async {
        visits.join_all().await;
        endpoint.wait_idle().await;
    };
    _ = tokio::time::timeout(PARTING_TIME, parting).await;
}
