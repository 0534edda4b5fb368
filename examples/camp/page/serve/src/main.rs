//! Builds the camp's page into `target/site`, which any web server can serve, and serves it here.
//!
//! Its one argument is the address to listen at. `WASM_TOOLCHAIN` can name a folder with another
//! `cargo` and `rustc`, if those on the path lack the target `wasm32-unknown-unknown`.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs};

use tiny_http::{Header, Response, Server};

const TARGET: &str = "wasm32-unknown-unknown";

/// Each file's name and type. The first is the front page.
const FILES: [(&str, &str); 4] = [
    ("index.html", "text/html"),
    ("main.js", "text/javascript"),
    ("camp_page.js", "text/javascript"),
    ("camp_page_bg.wasm", "application/wasm"),
];

type Outcome<T> = Result<T, Box<dyn Error + Send + Sync>>;

fn main() -> ExitCode {
    let address = env::args().nth(1).unwrap_or("127.0.0.1:8080".to_owned());
    let run = || {
        let server = Server::http(&address).map_err(|error| {
            format!("cannot listen at {address} ({error}): pass another, such as 127.0.0.1:8081")
        })?;
        serve(&server, &build()?)
    };
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

/// Gives the folder of the site.
fn build() -> Outcome<PathBuf> {
    let page = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let mut cargo = Command::new(env!("CARGO"));
    if let Some(toolchain) = env::var_os("WASM_TOOLCHAIN").map(PathBuf::from) {
        cargo = Command::new(toolchain.join("cargo"));
        cargo.env("RUSTC", toolchain.join("rustc")).env_remove("LD_LIBRARY_PATH");
    }
    cargo.current_dir(&page).args(["build", "--package", "camp-page", "--target", TARGET]);
    if !cargo.args(["--target-dir", "target/wasm"]).status()?.success() {
        return Err(format!(
            "the page does not build; if the target is missing, run `rustup target add {TARGET}`"
        )
        .into());
    }
    let site = page.join("target/site");
    wasm_bindgen_cli_support::Bindgen::new()
        .input_path(page.join("target/wasm").join(TARGET).join("debug/camp_page.wasm"))
        .omit_default_module_path(false)
        .web(true)?
        .generate(&site)?;
    for name in ["index.html", "main.js"] {
        fs::copy(page.join(name), site.join(name))?;
    }
    Ok(site)
}

fn serve(server: &Server, site: &Path) -> Outcome<()> {
    println!("open http://{}", server.server_addr());
    for request in server.incoming_requests() {
        let path = request.url().split('?').next().unwrap_or_default().trim_start_matches('/');
        let response = match FILES.iter().find(|(name, _)| *name == path || path.is_empty()) {
            Some((name, kind)) => {
                let kind = Header::from_bytes("Content-Type", *kind).map_err(|()| "a bad type")?;
                Response::from_data(fs::read(site.join(name))?).with_header(kind)
            }
            None => Response::from_string("not found").with_status_code(404),
        };
        // A page that is closed meanwhile is no reason to stop.
        _ = request.respond(response);
    }
    Ok(())
}
