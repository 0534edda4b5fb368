//! The command line.

use std::net::{Ipv4Addr, SocketAddr};
use std::ops::RangeInclusive;
use std::str::FromStr;
use std::time::Duration;

use entity_net::Link;

pub const USAGE: &str = "\
usage: arena [COMMAND] [OPTIONS]

commands:
  host    serve a match and play in it (the default)
  serve   serve a match, with no window
  join    play on a server
  soak    let bot-driven clients play on a simulated network, as fast as possible,
          and fail unless every one of them ends equal to the server

options:
  --address IP:PORT  host, serve, join  where the server listens      127.0.0.1:7777
  --bots N           host, serve, soak  how many bots play            5
  --latency-ms L     host, join, soak   delay added each way          0
  --jitter-ms J      host, join, soak   up to this much more delay    0
  --loss P           host, join, soak   share of packets lost, 0 to 1 0
  --seconds S        serve, soak        how long to run               serve: no end, soak: 60
  --seed K           soak               seeds the bots and the links  0";

pub const MOST_DELAY_MS: u32 = 2000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Command {
    Host,
    Serve,
    Join,
    Soak,
    Help,
}

/// How bad the network is made, in each direction.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Conditions {
    pub latency_ms: u32,
    pub jitter_ms: u32,
    pub loss: f64,
}

impl Conditions {
    pub fn link(self) -> Link {
        Link::perfect()
            .latency(Duration::from_millis(self.latency_ms.into()))
            .jitter(Duration::from_millis(self.jitter_ms.into()))
            .loss(self.loss)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Options {
    pub address: SocketAddr,
    pub bots: u32,
    pub conditions: Conditions,
    pub seconds: Option<u32>,
    pub seed: u64,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            address: (Ipv4Addr::LOCALHOST, 7777).into(),
            bots: 5,
            conditions: Conditions::default(),
            seconds: None,
            seed: 0,
        }
    }
}

/// Reads the arguments that follow the program's name.
pub fn parse(arguments: impl Iterator<Item = String>) -> Result<(Command, Options), String> {
    use Command::{Help, Host, Join, Serve, Soak};

    let (mut arguments, mut options) = (arguments.peekable(), Options::default());
    let name = arguments.next_if(|first| !first.starts_with('-')).unwrap_or("host".to_owned());
    let command = match name.as_str() {
        "host" => Host,
        "serve" => Serve,
        "join" => Join,
        "soak" => Soak,
        "help" => return Ok((Help, options)),
        _ => return Err(format!("there is no command `{name}`: use host, serve, join or soak")),
    };
    while let Some(argument) = arguments.next() {
        let (flag, value) = match argument.split_once('=') {
            Some((flag, value)) => (flag, value.to_owned()),
            None => (argument.as_str(), arguments.next().unwrap_or_default()),
        };
        let (given, conditions) = (Given { flag, value: &value }, &mut options.conditions);
        match (flag, command) {
            ("--help" | "-h", _) => return Ok((Help, options)),
            ("--address", Host | Serve | Join) => options.address = given.address()?,
            ("--bots", Host | Serve) => options.bots = given.whole(0..=1000)?,
            ("--bots", Soak) => options.bots = given.whole(1..=1000)?,
            ("--latency-ms", Host | Join | Soak) => {
                conditions.latency_ms = given.whole(0..=MOST_DELAY_MS)?;
            }
            ("--jitter-ms", Host | Join | Soak) => {
                conditions.jitter_ms = given.whole(0..=MOST_DELAY_MS)?;
            }
            ("--loss", Host | Join | Soak) => conditions.loss = given.share()?,
            ("--seconds", Serve | Soak) => options.seconds = Some(given.whole(1..=u32::MAX)?),
            ("--seed", Soak) => options.seed = given.whole(0..=u64::MAX)?,
            _ => return Err(format!("`{name}` has no option `{flag}`")),
        }
    }
    Ok((command, options))
}

/// An option as it was typed.
struct Given<'a> {
    flag: &'a str,
    value: &'a str,
}

impl Given<'_> {
    fn whole<T: FromStr + PartialOrd + std::fmt::Display>(
        &self,
        range: RangeInclusive<T>,
    ) -> Result<T, String> {
        let wanted = format!("a whole number from {} to {}", range.start(), range.end());
        self.read(&wanted, |number| range.contains(number))
    }

    fn share(&self) -> Result<f64, String> {
        self.read("a share from 0 to 1, such as 0.05 for 5%", |share| (0.0..=1.0).contains(share))
    }

    fn address(&self) -> Result<SocketAddr, String> {
        self.read("an IP address and a port, such as 127.0.0.1:7777", |_| true)
    }

    fn read<T: FromStr>(&self, wanted: &str, fits: impl Fn(&T) -> bool) -> Result<T, String> {
        let Self { flag, value } = self;
        value.parse().ok().filter(fits).ok_or_else(|| match *value {
            "" => format!("`{flag}` needs a value: {wanted}"),
            _ => format!("`{flag}` takes {wanted}, not `{value}`"),
        })
    }
}
