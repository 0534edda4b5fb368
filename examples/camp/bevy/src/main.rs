//! The camp in a Bevy window. Start `camp-server` first.

mod looks;

use std::error::Error;
use std::path::PathBuf;
use std::process::ExitCode;

use bevy::prelude::*;
use camp::{Keys, Player, Swung};
use entity_bevy::prelude::*;
use entity_net::udp::{ConnectToken, UdpClient};
use entity_net::{Client, Status};

const USAGE: &str = "\
The camp in a window. Walk with WASD or the arrows, swing with Space, and use things with E.

  --server ADDRESS  [127.0.0.1:4000]
  --user NUMBER     whose hero to play [1]
  --token FILE      in place of those two, for a server that has a key";

fn main() -> ExitCode {
    let mut arguments = pico_args::Arguments::from_env();
    if arguments.contains(["-h", "--help"]) {
        println!("{USAGE}");
        return ExitCode::SUCCESS;
    }
    let client = match connect(arguments) {
        Ok(client) => client,
        Err(error) => {
            eprintln!("error: {error}");
            return ExitCode::FAILURE;
        }
    };
    let exit = App::new()
        .add_plugins(DefaultPlugins)
        .add_plugins(looks::rules(GamePlugin::new(client)).forward::<Swung>())
        .add_systems(Startup, looks::set_the_stage)
        .add_systems(Update, press_keys.before(GameSystems))
        .add_systems(Update, (looks::flash_swings, show_status).after(GameSystems))
        .run();
    if exit.is_success() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn connect(mut arguments: pico_args::Arguments) -> Result<UdpClient, Box<dyn Error>> {
    let server = arguments.opt_value_from_str("--server")?.unwrap_or("127.0.0.1:4000".to_owned());
    let user = arguments.opt_value_from_str("--user")?.unwrap_or(1);
    let token: Option<PathBuf> = arguments.opt_value_from_str("--token")?;
    if let Some(word) = arguments.finish().first() {
        return Err(format!("{} is no option here\n\n{USAGE}", word.display()).into());
    }

    let client = Client::new(camp::rules(), camp::config())?;
    if let Some(path) = token {
        let bytes = std::fs::read(&path).map_err(|error| format!("{}: {error}", path.display()))?;
        return Ok(UdpClient::connect(client, ConnectToken::from_bytes(&bytes)?)?);
    }
    let mut client = UdpClient::connect_user_insecure_development(client, server, user)?;
    client.redial_insecure_development(camp::REJOIN_TIME);
    Ok(client)
}

fn press_keys(keyboard: Res<ButtonInput<KeyCode>>, mut game: ResMut<Game>) {
    use KeyCode::*;
    let held = |keys: [KeyCode; 2]| f32::from(keyboard.any_pressed(keys));
    let keys = Keys {
        walk: Vec2::new(
            held([KeyD, ArrowRight]) - held([KeyA, ArrowLeft]),
            held([KeyW, ArrowUp]) - held([KeyS, ArrowDown]),
        ),
        swing: keyboard.just_pressed(Space),
        interact: keyboard.just_pressed(KeyE),
    };
    Player::press(game.world_mut(), keys);
}

fn show_status(mut window: Single<&mut Window>, mut game: ResMut<Game>) {
    let Some(client) = game.side_mut::<UdpClient>() else { return };
    let title = match client.status() {
        Status::Connected => format!("Camp. {}", Player::summary(client.world())),
        status => format!("Camp: {status}"),
    };
    if window.title != title {
        window.title = title;
    }
}
