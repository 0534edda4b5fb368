//! The program, as it is run from a shell with no display.

use std::process::Command;

/// The exit code, the output and the errors.
fn arena(arguments: &str) -> (Option<i32>, String, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_arena"));
    let output = command.args(arguments.split_whitespace()).env_remove("DISPLAY").output().unwrap();
    let [out, errors] = [output.stdout, output.stderr].map(|text| String::from_utf8(text).unwrap());
    (output.status.code(), out, errors)
}

#[test]
fn a_soak_passes_and_its_seed_decides_its_figures() {
    let figures = |seed: u64| {
        let (code, out, errors) =
            arena(&format!("soak --bots 3 --seconds 3 --latency-ms 75 --loss 0.05 --seed {seed}"));
        assert_eq!(code, Some(0), "{errors}");
        let last = out.lines().last().unwrap();
        assert!(last.starts_with("soak passed: equal=3/3 "), "{last}");
        last[last.find("kills=").unwrap()..last.find("wall_s=").unwrap()].to_owned()
    };
    let first = figures(1);
    assert_eq!(first, figures(1));
    assert_ne!(first, figures(2));
}

#[test]
fn a_soak_fails_if_no_packet_arrives() {
    let (code, out, errors) = arena("soak --bots 2 --seconds 1 --loss 1");
    assert_eq!(code, Some(1));
    assert!(out.starts_with("soak FAILED: equal=0/2 "), "{out}");
    assert!(errors.contains("client 0 is not connected"), "{errors}");
}

#[test]
fn a_bad_argument_is_named_with_what_would_do() {
    for (arguments, wanted) in [
        ("sok", "there is no command `sok`: use host, serve, join or soak"),
        ("soak --bots 0", "`--bots` takes a whole number from 1 to 1000, not `0`"),
        ("soak --bots", "`--bots` needs a value"),
        ("soak --loss 5", "such as 0.05 for 5%, not `5`"),
        ("soak --loss=NaN", "not `NaN`"),
        ("soak --latency-ms -1", "`--latency-ms` takes a whole number from 0 to 2000"),
        ("join --bots 3", "`join` has no option `--bots`"),
        ("join --address nowhere", "an IP address and a port"),
    ] {
        let (code, _, errors) = arena(arguments);
        assert_eq!(code, Some(2), "{arguments}");
        assert!(errors.contains(wanted), "{arguments}: {errors}");
    }
}

#[test]
fn a_server_stops_when_its_time_is_up() {
    let (code, out, errors) = arena("serve --address 127.0.0.1:0 --seconds 1");
    assert_eq!(code, Some(0), "{errors}");
    assert!(out.starts_with("serving on 127.0.0.1:"), "{out}");
}

#[test]
#[cfg(target_os = "linux")]
fn playing_with_no_display_points_to_the_commands_that_need_none() {
    let (code, _, errors) = arena("--address 127.0.0.1:0");
    assert_eq!(code, Some(1));
    assert!(errors.contains("`serve` or `soak`"), "{errors}");
}
