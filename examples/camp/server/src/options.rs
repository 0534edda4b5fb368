//! The command line.

use std::error::Error;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use entity_net::udp::PrivateKey;

pub const USAGE: &str = "\
The camp's dedicated server.

  --listen ADDRESS      for native clients [127.0.0.1:4000]
  --save FILE           the world, loaded at the start and saved from then on [camp.save]
  --save-every SECONDS  [30]
  --end-after SECONDS   ends an allocated server that has been empty for this long [60]
  --key FILE            32 secret bytes: only the holders of tokens issued with them get in.
                        Without it anyone can join as any user.

With the feature `web`:
  --listen-web ADDRESS  for browsers [127.0.0.1:4001]
  --certificate FILE    a PEM chain, in place of a self-signed certificate
  --certificate-key FILE";

pub struct Options {
    pub listen: SocketAddr,
    pub save: PathBuf,
    pub save_every: Duration,
    pub end_when_empty: Duration,
    pub key: Option<PrivateKey>,
    #[cfg(feature = "web")]
    pub web: crate::web::WebOptions,
}

impl Options {
    pub fn parse(mut arguments: pico_args::Arguments) -> Result<Self, Box<dyn Error>> {
        let key: Option<PathBuf> = value(&mut arguments, "--key")?;
        let options = Self {
            listen: value(&mut arguments, "--listen")?.unwrap_or(([127, 0, 0, 1], 4000).into()),
            save: value(&mut arguments, "--save")?.unwrap_or("camp.save".into()),
            save_every: Duration::from_secs(value(&mut arguments, "--save-every")?.unwrap_or(30)),
            end_when_empty: Duration::from_secs(
                value(&mut arguments, "--end-after")?.unwrap_or(60),
            ),
            key: key.map(read_key).transpose()?,
            #[cfg(feature = "web")]
            web: crate::web::WebOptions::parse(&mut arguments)?,
        };
        if options.save_every.is_zero() {
            return Err("--save-every must be 1 or more".into());
        }
        match arguments.finish().first() {
            Some(word) => Err(format!("{} is no option here\n\n{USAGE}", word.display()).into()),
            None => Ok(options),
        }
    }
}

/// The value of an option, if that is given.
pub fn value<T>(
    arguments: &mut pico_args::Arguments,
    option: &'static str,
) -> Result<Option<T>, String>
where
    T: std::str::FromStr<Err: std::fmt::Display>,
{
    arguments.opt_value_from_str(option).map_err(|error| format!("{option}: {error}"))
}

fn read_key(path: PathBuf) -> Result<PrivateKey, String> {
    let name = path.display();
    let bytes = std::fs::read(&path).map_err(|error| format!("the key {name}: {error}"))?;
    let len = bytes.len();
    bytes.try_into().map(PrivateKey::from_bytes).map_err(|_| {
        format!(
            "the key {name} has {len} bytes and not 32: make one with `head -c 32 /dev/urandom`"
        )
    })
}
