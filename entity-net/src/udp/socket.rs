//! A socket that never blocks and, once it is open, never fails.

use std::io::{self, ErrorKind};
use std::net::{SocketAddr, ToSocketAddrs, UdpSocket};

use renetcode2::NETCODE_MAX_PACKET_BYTES;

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
    pub(super) fn bind(address: SocketAddr) -> Result<Self, UdpError> {
        let open = || {
            let socket = UdpSocket::bind(address)?;
            socket.set_nonblocking(true)?;
            Ok(Self { address: socket.local_addr()?, socket })
        };
        open().map_err(|source| UdpError::Bind { address, source })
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

    /// A datagram that the system will not take, as when its buffer is full, is lost like any other.
    pub(super) fn send(&self, to: SocketAddr, datagram: &[u8]) {
        if let Err(error) = self.socket.send_to(datagram, to) {
            log::debug!("a datagram for {to} could not be sent: {error}");
        }
    }
}

/// The first address that a name stands for.
pub(super) fn resolve(name: impl ToSocketAddrs) -> Result<SocketAddr, UdpError> {
    let mut addresses = name.to_socket_addrs().map_err(|source| UdpError::Address { source })?;
    addresses.next().ok_or_else(|| {
        let source = io::Error::new(ErrorKind::NotFound, "it names no address");
        UdpError::Address { source }
    })
}
