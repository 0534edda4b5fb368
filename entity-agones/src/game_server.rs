//! What the sidecar says of this server.

use std::net::{SocketAddr, ToSocketAddrs};

use serde_json::Value;

use crate::AgonesError;

/// The parts of a `GameServer` resource that matter here. What the sidecar leaves out is empty.
#[derive(Clone, Debug, Default)]
pub(crate) struct GameServer {
    state: String,
    is_being_deleted: bool,
    /// An IP address or a name, once the server has a node.
    host: String,
    ports: Vec<(String, u16)>,
}

impl GameServer {
    pub(crate) fn from_json(json: &Value) -> Self {
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let status = &json["status"];
        let ports = status["ports"].as_array().into_iter().flatten().filter_map(|port| {
            Some((text(&port["name"]), port["port"].as_u64()?.try_into().ok()?))
        });
        let deleted_at = text(&json["object_meta"]["deletion_timestamp"]);
        Self {
            state: text(&status["state"]),
            is_being_deleted: !matches!(&*deleted_at, "" | "0"),
            host: text(&status["address"]),
            ports: ports.collect(),
        }
    }

    pub(crate) fn is_allocated(&self) -> bool {
        self.state == "Allocated"
    }

    /// Whether Agones has heard that it is ready.
    pub(crate) fn has_been_ready(&self) -> bool {
        matches!(&*self.state, "RequestReady" | "Ready" | "Reserved" | "Allocated")
    }

    pub(crate) fn is_ending(&self) -> bool {
        self.state == "Shutdown" || self.is_being_deleted
    }

    /// Where players reach a port. `None` while the server has no node.
    pub(crate) fn address(&self, port_name: &str) -> Result<Option<SocketAddr>, AgonesError> {
        if self.host.is_empty() {
            return Ok(None);
        }
        let Some(&(_, port)) = self.ports.iter().find(|(name, _)| name == port_name) else {
            let known = self.ports.iter().map(|(name, _)| name.clone()).collect();
            return Err(AgonesError::UnknownPort { name: port_name.to_owned(), known });
        };
        let mut addresses = (&*self.host, port).to_socket_addrs().map_err(|error| {
            AgonesError::Sidecar { reason: format!("its address {:?}: {error}", self.host) }
        })?;
        Ok(addresses.next())
    }
}
