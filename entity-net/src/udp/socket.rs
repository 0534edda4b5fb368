//! A socket that never blocks and, once it is open, never fails.

use std::fmt;
use std::io::{self, ErrorKind};
use std::net::{SocketAddr, ToSocketAddrs, UdpSocket};

use renetcode2::NETCODE_MAX_PACKET_BYTES;

use super::buffers::BufferSize;
use super::error::UdpError;
use super::filter::is_well_framed;

/// The most reads in one frame, so that a flood cannot keep the frame from ending.
const MAX_READS: usize = 16_384;

/// A UDP socket on which an error only loses a datagram.
#[derive(Debug)]
pub(super) struct Socket {
    socket: UdpSocket,
    address: SocketAddr,
}

impl Socket {
    pub(super) fn bind(address: SocketAddr, size: BufferSize) -> Result<Self, UdpError> {
        let open = || {
            let socket = UdpSocket::bind(address)?;
            socket.set_nonblocking(true)?;
            if let Some(warning) = size.apply(&socket) {
                log::warn!("{warning}");
            }
            Ok(Self { address: socket.local_addr()?, socket })
        };
        open().map_err(|source| UdpError::Bind { address, source })
    }

    /// Binds to the first address of a name at which that is possible.
    pub(super) fn bind_any(name: impl ToSocketAddrs, size: BufferSize) -> Result<Self, UdpError> {
        let mut errors = Vec::new();
        for address in resolve(name)? {
            match Self::bind(address, size) {
                Ok(socket) => return Ok(socket),
                Err(error) => errors.push(error),
            }
        }
        // A port that is taken says more than a kind of address that this machine lacks.
        let is_taken = |error: &UdpError| match error {
            UdpError::Bind { source, .. } => source.kind() == ErrorKind::AddrInUse,
            _ => false,
        };
        Err(errors.swap_remove(errors.iter().position(is_taken).unwrap_or(0)))
    }

    /// Where it is bound, with the port that the system chose.
    pub(super) fn address(&self) -> SocketAddr {
        self.address
    }

    /// Hands over the datagrams that are waiting, without those that are unsafe to decode.
    pub(super) fn receive(&self, mut handle: impl FnMut(SocketAddr, &mut [u8])) {
        let mut buffer = [0; NETCODE_MAX_PACKET_BYTES];
        for _ in 0..MAX_READS {
            match self.socket.recv_from(&mut buffer) {
                Ok((len, from)) if is_well_framed(&buffer[..len]) => {
                    handle(from, &mut buffer[..len]);
                }
                Ok(_) => {}
                Err(error) if error.kind() == ErrorKind::WouldBlock => return,
                // Windows reports here a datagram that is too long, and a peer's closed port.
                Err(error) => log::debug!("a datagram could not be received: {error}"),
            }
        }
    }

    /// A datagram that the system will not take is lost like any other. A full buffer is no error.
    pub(super) fn send(&self, to: SocketAddr, datagram: &[u8]) -> Result<(), SendError> {
        let Err(source) = self.socket.send_to(datagram, to) else { return Ok(()) };
        log::debug!("a datagram for {to} could not be sent: {source}");
        match source.kind() {
            ErrorKind::WouldBlock => Ok(()),
            _ => Err(SendError { to, source }),
        }
    }
}

/// Why the system would not send a datagram. It may pass, so it ends no connection, but it is the
/// reason for one that times out meanwhile.
#[derive(Debug)]
pub(super) struct SendError {
    to: SocketAddr,
    source: io::Error,
}

impl fmt::Display for SendError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { to, source } = self;
        write!(
            f,
            "the system would not send to {to} ({source}): check the address, and this machine's \
             network and firewall"
        )
    }
}

/// The addresses that a name stands for: at least one, each once, in the system's order.
pub(super) fn resolve(name: impl ToSocketAddrs) -> Result<Vec<SocketAddr>, UdpError> {
    let mut addresses = Vec::new();
    for address in name.to_socket_addrs().map_err(|source| UdpError::Address { source })? {
        if !addresses.contains(&address) {
            addresses.push(address);
        }
    }
    if addresses.is_empty() {
        let source = io::Error::new(ErrorKind::NotFound, "it names no address");
        return Err(UdpError::Address { source });
    }
    Ok(addresses)
}
