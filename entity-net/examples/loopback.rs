//! A server and two clients, as three processes that talk over UDP on this machine:
//!
//! ```text
//! cargo run -p entity-net --features udp --example loopback
//! ```
//!
//! Each client picks up a few coins and leaves, and then the server stops. To start them yourself,
//! add `-- server`, and `-- client ADDRESS COINS` with the address that the server prints.

use std::error::Error;
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, thread};

use entity_core::prelude::*;
use entity_net::prelude::*;
use entity_net::udp::{Access, UdpClient, UdpServer};
use entity_net::{Client, Server, Status};

type Outcome = Result<(), Box<dyn Error>>;

const FRAME: Duration = Duration::from_millis(5);

/// The server stops after this long, whoever is still there.
const LONGEST_GAME: Duration = Duration::from_secs(60);

#[entity]
struct Coin;

#[entity]
struct Player {
    #[sync]
    coins: u32,
}

#[entity]
impl Player {
    #[rpc(server)]
    fn pick_up(&mut self, ctx: &mut Ctx<Self>) {
        let coin = ctx.iter::<Coin>().next().map(|(coin, _)| coin);
        if let Some(coin) = coin {
            ctx.destroy(coin);
            ctx.spawn::<Coin>(|_| ());
            self.coins += 1;
        }
    }
}

fn game() -> WorldBuilder {
    World::builder().register::<Coin>().register::<Player>()
}

fn config() -> Config {
    Config::new().timeout(Duration::from_secs(2))
}

fn serve() -> Outcome {
    let server = Server::new(game(), config())?;
    let mut server = UdpServer::bind(server, "127.0.0.1:0", Access::insecure_development())?;
    println!("server: listening at {}", server.local_addr());

    let joins = server.world_mut().listen::<Connected>();
    let leaves = server.world_mut().listen::<Disconnected>();
    let destroys = server.world_mut().listen::<Destroyed>();
    server.world_mut().spawn::<Coin>(|_| ());

    // The id of a destroyed entity is held back until every client has heard of the destroy.
    let mut held: Vec<EntityRef> = Vec::new();
    let (started, mut departures) = (Instant::now(), 0);
    while departures < 2 && started.elapsed() < LONGEST_GAME {
        server.update();
        let world = server.world_mut();
        for (_, Connected { client, .. }) in joins.drain() {
            println!("server: {client} joined");
            world.spawn_with::<Player>(SpawnOptions::new().owner(client), |_| ())?;
        }
        let before = held.len();
        held.retain(|&entity| !world.state(entity).is_removed());
        for (_, Disconnected { client, reason, .. }) in leaves.drain() {
            let (client, freed) =
                (client.ok_or("a server knows its clients")?, before - held.len());
            println!("server: {client} is gone ({reason}), and {freed} ids came free");
            departures += 1;
        }
        held.extend(destroys.drain().filter_map(|(entity, _)| entity));
        thread::sleep(FRAME);
    }
    Ok(())
}

fn play(address: &str, wanted: u32) -> Outcome {
    let client = Client::new(game(), config())?;
    let mut client = UdpClient::connect_insecure_development(client, address)?;
    let mut asked = 0;
    loop {
        client.update();
        if let Status::Disconnected(reason) = client.status() {
            return Err(reason.to_string().into());
        }
        let world = client.world_mut();
        let mine = world.iter::<Player>().find(|&(player, _)| world.is_mine(player));
        if let (Some((me, &Player { coins })), Some(name)) = (mine, world.local_client())
            && coins == asked
        {
            println!("{name}: {coins} of {wanted} coins");
            if coins == wanted {
                // Dropping the client says goodbye.
                return Ok(());
            }
            world.send_rpc(me, Player::pick_up_rpc());
            asked += 1;
        }
        thread::sleep(FRAME);
    }
}

/// Starts this program three more times, and waits for them.
fn start_all() -> Outcome {
    let program = env::current_exe()?;
    let mut server = Command::new(&program).arg("server").stdout(Stdio::piped()).spawn()?;
    let mut lines = BufReader::new(server.stdout.take().ok_or("the server has no output")?).lines();
    let first = lines.next().ok_or("the server did not start")??;
    println!("{first}");

    let address = first.rsplit(' ').next().unwrap_or_default();
    let client = |coins| Command::new(&program).args(["client", address, coins]).spawn();
    let processes = [client("3")?, client("5")?, server];
    for line in lines {
        println!("{}", line?);
    }
    for mut process in processes {
        if !process.wait()?.success() {
            return Err("one of the three processes failed".into());
        }
    }
    Ok(())
}

fn main() -> Outcome {
    let arguments: Vec<String> = env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        [] => start_all(),
        ["server"] => serve(),
        ["client", address, coins] => play(address, coins.parse()?),
        _ => Err("give no arguments, or `server`, or `client ADDRESS COINS`".into()),
    }
}
