//! The sizes of a socket's buffers. The system's defaults hold a few hundred datagrams, and drop
//! the same tail of every burst.

use std::io;
use std::net::UdpSocket;

use socket2::SockRef;

use super::MAX_CLIENTS;

const KIB: usize = 1024;

/// What every socket asks for at least. The system takes the memory only while datagrams wait.
const GENEROUS_BYTES: usize = 4096 * KIB;

/// How large each of a socket's two buffers should be, as the system counts: with its own overhead.
#[derive(Clone, Copy, Debug)]
pub(super) struct BufferSize {
    /// Enough for a slow frame. Most systems grant less, and that is no cause for alarm.
    wanted: usize,
    /// With less, an ordinary tick may not fit.
    needed: usize,
}

impl BufferSize {
    pub(super) fn for_client() -> Self {
        Self { wanted: GENEROUS_BYTES, needed: 256 * KIB }
    }

    /// Linux counts over 2 KiB for a full datagram, and about 1 KiB for the smallest.
    pub(super) fn for_server(max_clients: usize) -> Self {
        let clients = max_clients.min(MAX_CLIENTS);
        Self { wanted: (clients * 16 * KIB).max(GENEROUS_BYTES), needed: clients * 4 * KIB }
    }

    /// Enlarges both buffers as far as the system allows, and gives a warning if that is too little.
    pub(super) fn apply(self, socket: &UdpSocket) -> Option<String> {
        let socket = SockRef::from(socket);
        let receive =
            self.enlarge(|| socket.recv_buffer_size(), |size| socket.set_recv_buffer_size(size));
        let send =
            self.enlarge(|| socket.send_buffer_size(), |size| socket.set_send_buffer_size(size));
        let granted = receive.into_iter().chain(send).min()?;
        (granted < self.needed).then(|| {
            format!(
                "the system caps a UDP socket's buffers at {granted} bytes and this one needs {}, \
                 so datagrams may be lost and clients time out: raise `net.core.rmem_max` and \
                 `net.core.wmem_max` (`kern.ipc.maxsockbuf` on macOS) to {} with `sysctl`, or \
                 lower a server's `Access::max_clients`",
                self.needed, self.wanted
            )
        })
    }

    /// Gives the size that one buffer ends with, if the system tells.
    fn enlarge(
        self,
        get: impl Fn() -> io::Result<usize>,
        set: impl Fn(usize) -> io::Result<()>,
    ) -> Option<usize> {
        let default = get().ok()?;
        // Linux grants what it can of a request that is too large, but the BSDs refuse it.
        let mut request = self.wanted;
        while request > default && set(request).is_err() {
            request /= 2;
        }
        get().ok()
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;

    /// What a buffer ends with on a system that refuses requests above `cap`.
    fn granted(default: usize, cap: usize) -> Option<usize> {
        let size = Cell::new(default);
        let set = |request| {
            if request > cap {
                return Err(io::ErrorKind::OutOfMemory.into());
            }
            size.set(request);
            Ok(())
        };
        BufferSize::for_client().enlarge(|| Ok(size.get()), set)
    }

    #[test]
    fn a_request_that_is_refused_is_lowered_but_never_below_the_default() {
        assert_eq!(granted(64 * KIB, 1500 * KIB), Some(1024 * KIB));
        assert_eq!(granted(200 * KIB, 210 * KIB), Some(200 * KIB));
        assert_eq!(granted(2 * GENEROUS_BYTES, usize::MAX), Some(2 * GENEROUS_BYTES));
    }

    #[test]
    fn only_a_cap_below_what_is_needed_is_warned_of() {
        let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
        let wanted = 1 << 30;
        assert_eq!(BufferSize { wanted, needed: KIB }.apply(&socket), None);
        let warning = BufferSize { wanted, needed: usize::MAX }.apply(&socket).unwrap();
        assert!(warning.contains("`net.core.rmem_max`") && warning.contains("to 1073741824"));
    }
}
