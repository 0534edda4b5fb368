//! A client's way to one address of its server: a socket, and the transport's handshake over it.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::time::Duration;

use renetcode2::{ClientAuthentication, DisconnectReason as Refusal, NetcodeClient};

use super::buffers::BufferSize;
use super::error::UdpError;
use super::socket::{SendError, Socket};
use super::token::ConnectToken;
use crate::connection::LONGEST_FRAME;
use crate::link::{Link, Pipe};

pub(super) struct Route {
    socket: Socket,
    netcode: Box<NetcodeClient>,
    /// The simulated link from the socket to the transport. It is perfect unless one is set.
    incoming: Pipe,
    /// The simulated link from the transport to the socket.
    outgoing: Pipe,
    /// The sum of its frames, which is the clock of the simulated links.
    now: Duration,
    /// Why the latest datagram was not sent, if it was not.
    send_error: Option<SendError>,
}

impl Route {
    /// Opens a socket for the address that the token names. Nothing is sent yet.
    pub(super) fn open(token: ConnectToken) -> Result<Self, UdpError> {
        let local = SocketAddr::new(interface_for(token.server().ip()), 0);
        let socket = Socket::bind(local, BufferSize::for_client())?;
        Ok(Self {
            socket,
            netcode: handshake(token)?,
            incoming: Pipe::new(Link::perfect(), 0),
            outgoing: Pipe::new(Link::perfect(), 1),
            now: Duration::ZERO,
            send_error: None,
        })
    }

    /// Starts the handshake again, with another token.
    pub(super) fn restart(&mut self, token: ConnectToken) {
        if let Ok(netcode) = handshake(token) {
            self.netcode = netcode;
        }
    }

    pub(super) fn server(&self) -> SocketAddr {
        self.netcode.server_addr()
    }

    pub(super) fn set_link(&mut self, link: Link) {
        self.incoming.set_link(link);
        self.outgoing.set_link(link);
    }

    /// Whether the handshake is over, and packets can be sent.
    pub(super) fn is_connected(&self) -> bool {
        self.netcode.is_connected()
    }

    /// Whether it will never carry another packet.
    pub(super) fn is_closed(&self) -> bool {
        self.netcode.is_disconnected()
    }

    pub(super) fn send_error(&self) -> Option<&SendError> {
        self.send_error.as_ref()
    }

    /// What the server said when it closed this route, or else why nothing can be sent to it.
    pub(super) fn problem(&self) -> Option<String> {
        let server = self.server();
        match self.netcode.disconnect_reason() {
            Some(Refusal::ConnectionDenied) => Some(format!(
                "the server at {server} is full: try again later, or raise its `Access::max_clients`"
            )),
            Some(Refusal::DisconnectedByServer) => {
                Some(format!("the server at {server} closed the connection"))
            }
            _ => self.send_error().map(SendError::to_string),
        }
    }

    /// Begins a frame, and hands over the packets that have arrived. A sender's address proves
    /// nothing, so it is not looked at: only the server's datagrams can be decrypted.
    pub(super) fn receive(&mut self, elapsed: Duration, mut handle: impl FnMut(&[u8])) {
        self.now += elapsed;
        self.socket.receive(|_, datagram| self.incoming.send(self.now, datagram));
        while let Some(mut datagram) = self.incoming.receive(self.now) {
            if let Some(packet) = self.netcode.process_packet(&mut datagram) {
                handle(packet);
            }
        }
        if self.netcode.is_connecting() {
            self.netcode.update(elapsed.min(LONGEST_FRAME));
        }
    }

    /// Sends the handshake's next datagram, if one is due.
    pub(super) fn shake_hands(&mut self) {
        if let Some((datagram, _)) = self.netcode.generate_ping() {
            self.outgoing.send(self.now, datagram);
        }
        self.flush(self.now);
    }

    /// Puts a packet on the outgoing link.
    pub(super) fn send(&mut self, packet: &[u8]) {
        if let Ok((_, datagram)) = self.netcode.generate_payload_packet(packet) {
            self.outgoing.send(self.now, datagram);
        }
    }

    /// Sends the transport's own goodbye, which gives no reason.
    pub(super) fn hang_up(&mut self) {
        if !self.is_closed()
            && let Ok((_, datagram)) = self.netcode.disconnect()
        {
            self.outgoing.send(self.now, datagram);
        }
    }

    /// Hands the socket the datagrams that have crossed the outgoing link.
    pub(super) fn end_frame(&mut self) {
        self.flush(self.now);
    }

    /// Hands the socket all that is on the outgoing link, since no frame may come for a while.
    pub(super) fn flush_all(&mut self) {
        self.flush(Duration::MAX);
    }

    fn flush(&mut self, until: Duration) {
        while let Some(datagram) = self.outgoing.receive(until) {
            self.send_error = self.socket.send(self.server(), &datagram).err();
        }
    }
}

/// A goodbye that is still on the simulated link goes out at once.
impl Drop for Route {
    fn drop(&mut self) {
        self.flush_all();
    }
}

pub(super) fn handshake(token: ConnectToken) -> Result<Box<NetcodeClient>, UdpError> {
    let authentication = ClientAuthentication::Secure { connect_token: token.into_netcode() };
    NetcodeClient::new(Duration::ZERO, authentication).map(Box::new).map_err(|_| UdpError::BadToken)
}

/// The local address to bind to. If the server is on this machine, it is one that the network cannot
/// reach.
fn interface_for(server: IpAddr) -> IpAddr {
    match (server, server.is_loopback()) {
        (IpAddr::V4(_), true) => Ipv4Addr::LOCALHOST.into(),
        (IpAddr::V4(_), false) => Ipv4Addr::UNSPECIFIED.into(),
        (IpAddr::V6(_), true) => Ipv6Addr::LOCALHOST.into(),
        (IpAddr::V6(_), false) => Ipv6Addr::UNSPECIFIED.into(),
    }
}
