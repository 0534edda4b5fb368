//! What a game can be.

use std::any::Any;
use std::time::Duration;

use entity_core::World;

/// Something that has a world and runs it a frame at a time: a [`World`] itself, a server or a client.
///
/// Implement it for a type of your own to run more in each frame, such as a server with its `Host`.
pub trait GameSide: Any + Send {
    /// The world to mirror.
    fn world(&self) -> &World;

    /// The same, to change it.
    fn world_mut(&mut self) -> &mut World;

    /// Runs one frame, which took `elapsed`.
    fn run_frame(&mut self, elapsed: Duration);
}

impl GameSide for World {
    fn world(&self) -> &World {
        self
    }

    fn world_mut(&mut self) -> &mut World {
        self
    }

    fn run_frame(&mut self, elapsed: Duration) {
        self.advance(elapsed);
    }
}

#[cfg(feature = "net")]
macro_rules! side {
    ($(#[$doc:meta])* $side:ty, |$this:ident, $elapsed:pat_param| $frame:expr) => {
        $(#[$doc])*
        impl GameSide for $side {
            fn world(&self) -> &World {
                <$side>::world(self)
            }

            fn world_mut(&mut self) -> &mut World {
                <$side>::world_mut(self)
            }

            fn run_frame(&mut self, $elapsed: Duration) {
                let $this = self;
                $frame;
            }
        }
    };
}

#[cfg(feature = "net")]
side!(entity_net::Server, |server, elapsed| server.advance(elapsed));

#[cfg(feature = "net")]
side!(entity_net::Client, |client, elapsed| client.advance(elapsed));

#[cfg(feature = "udp")]
side!(
    /// It reads the clock itself.
    entity_net::udp::UdpServer,
    |server, _| server.update()
);

#[cfg(feature = "udp")]
side!(
    /// It reads the clock itself.
    entity_net::udp::UdpClient,
    |client, _| client.update()
);
