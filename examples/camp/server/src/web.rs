//! Lets browsers in.

use std::error::Error;
use std::net::SocketAddr;
use std::path::PathBuf;

use entity_net::udp::UdpServer;
use entity_web::{Certificate, Gateway};

use crate::options::value;

pub struct WebOptions {
    listen: SocketAddr,
    certificate: Certificate,
}

impl WebOptions {
    pub fn parse(arguments: &mut pico_args::Arguments) -> Result<Self, Box<dyn Error>> {
        let chain: Option<PathBuf> = value(arguments, "--certificate")?;
        let key: Option<PathBuf> = value(arguments, "--certificate-key")?;
        let certificate = match (chain, key) {
            (Some(chain), Some(key)) => Certificate::from_pem_files(chain, key)?,
            (None, None) => Certificate::self_signed()?,
            _ => return Err("give both --certificate and --certificate-key, or neither".into()),
        };
        let listen = value(arguments, "--listen-web")?.unwrap_or(([127, 0, 0, 1], 4001).into());
        Ok(Self { listen, certificate })
    }

    pub fn open(&self, server: &UdpServer) -> Result<Gateway, Box<dyn Error>> {
        let gateway = Gateway::open(server, self.listen, self.certificate.clone())?;
        let hash = self.certificate.hash().map(|byte| format!("{byte:02x}")).concat();
        println!("browsers: {} with the certificate {hash}", gateway.local_addr());
        Ok(gateway)
    }
}
