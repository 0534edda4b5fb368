//! The benchmark; see the library's front page.

fn main() -> std::process::ExitCode {
    entity_benches::run().map_or_else(
        |error| {
            eprintln!("error: {error}");
            std::process::ExitCode::FAILURE
        },
        |()| std::process::ExitCode::SUCCESS,
    )
}
