//! The camp on a canvas. `main.js` calls this once a frame.

mod draw;

use camp::{Keys, Player, Swung, Vec2};
use entity_core::{Listener, Scope};
use entity_net::{Client, Status};
use entity_web::{Ticket, WebClient};
use js_sys::{Function, Promise, Uint8Array};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::CanvasRenderingContext2d;

#[wasm_bindgen]
extern "C" {
    /// What the site's `fetchTicket` gives.
    type Login;

    #[wasm_bindgen(method, getter)]
    fn url(this: &Login) -> Option<String>;

    #[wasm_bindgen(method, getter)]
    fn token(this: &Login) -> Option<Uint8Array>;

    #[wasm_bindgen(method, getter, js_name = certificateHash)]
    fn certificate_hash(this: &Login) -> Option<Uint8Array>;
}

async fn fetch_ticket(ask: Function) -> Option<Ticket> {
    let login = JsFuture::from(Promise::resolve(&ask.call0(&JsValue::NULL).ok()?)).await.ok()?;
    let login: Login = login.is_object().then(|| login.unchecked_into())?;
    let ticket = Ticket::new(login.url()?, login.token()?.to_vec());
    match login.certificate_hash() {
        Some(hash) => Some(ticket.certificate_hash(hash.to_vec().try_into().ok()?)),
        None => Some(ticket),
    }
}

/// One player's game.
#[wasm_bindgen]
pub struct Camp {
    client: WebClient,
    swings: Listener<Swung>,
    flashes: draw::Flashes,
}

#[wasm_bindgen]
impl Camp {
    /// Joins a server that has no key.
    #[wasm_bindgen(js_name = inDevelopment)]
    pub fn in_development(gateway: &str, user: u64) -> Result<Camp, JsError> {
        let client = Client::new(camp::rules(), camp::config())?;
        let mut client = WebClient::connect_user_insecure_development(client, gateway, user)?;
        client.redial_insecure_development(camp::REJOIN_TIME);
        Ok(Self::new(client))
    }

    /// Joins with the tickets that `ask` gets from a login service.
    #[wasm_bindgen(js_name = withTickets)]
    pub async fn with_tickets(ask: Function) -> Result<Camp, JsError> {
        let ticket = fetch_ticket(ask.clone()).await;
        let ticket = ticket.ok_or(JsError::new("the login service gave no ticket"))?;
        let mut client = WebClient::connect(Client::new(camp::rules(), camp::config())?, ticket)?;
        client.redial(camp::REJOIN_TIME, move || fetch_ticket(ask.clone()));
        Ok(Self::new(client))
    }

    fn new(mut client: WebClient) -> Self {
        Self { swings: client.world_mut().listen(), client, flashes: draw::Flashes::default() }
    }

    /// Runs one frame with these keys.
    pub fn frame(&mut self, x: f32, y: f32, swing: bool, interact: bool) {
        Player::press(self.client.world_mut(), Keys { walk: Vec2::new(x, y), swing, interact });
        self.client.update();
        self.flashes.update(self.client.world(), self.swings.drain().filter_map(|(hero, _)| hero));
    }

    /// Draws the world as it is between two ticks.
    pub fn draw(&mut self, canvas: &CanvasRenderingContext2d) {
        self.client.world_mut().interpolated(|world| draw::world(canvas, world, &self.flashes));
    }

    /// One line for the player.
    pub fn status(&self) -> String {
        match self.client.status() {
            Status::Connected => Player::summary(self.client.world()),
            status => status.to_string(),
        }
    }
}
