//! Each file under `tests/ui` holds one mistake, and its `.stderr` the one error that it gives.
//!
//! The `.stderr` files are pinned to rustc 1.95.0. Another compiler must refuse every case too, in
//! its own words. To accept new output, run this and then read the diff:
//!
//! ```text
//! TRYBUILD=overwrite cargo +1.95.0 test -p ui-tests --test compile_fail
//! ```

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

const PINNED: &str = "rustc 1.95.0 ";

/// Where the copies of the cases are, in the second run of this test on another compiler.
const COPIES: &str = "UI_TESTS_COPIES";

/// The cases to which rustc gives two errors of its own, with or without the macros, and how many
/// that makes with ours.
const WORDY: [(&str, usize); 2] = [("half_typed_body.rs", 2), ("borrow_kept_past_the_hook.rs", 3)];

fn cases() -> Vec<PathBuf> {
    let entries = |folder: &Path| fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let files = entries(Path::new("tests/ui")).flat_map(|feature| entries(&feature));
    files.filter(|file| file.extension().is_some_and(|extension| extension == "rs")).collect()
}

fn is_pinned_compiler() -> bool {
    let rustc = env::var_os("RUSTC").unwrap_or_else(|| "rustc".into());
    let version = Command::new(rustc).arg("--version").output().unwrap();
    version.stdout.starts_with(PINNED.as_bytes())
}

#[test]
fn mistakes_are_refused() {
    if let Some(copies) = env::var_os(COPIES) {
        trybuild::TestCases::new().compile_fail(Path::new(&copies).join("*/*.rs"));
    } else if is_pinned_compiler() {
        trybuild::TestCases::new().compile_fail("tests/ui/*/*.rs");
    } else {
        refuse_in_any_words();
    }
}

/// While it overwrites, trybuild fails only for a case that compiles. So let it overwrite copies.
fn refuse_in_any_words() {
    let copies = Path::new(env!("CARGO_TARGET_TMPDIR")).join("ui");
    if copies.exists() {
        fs::remove_dir_all(&copies).unwrap();
    }
    for case in cases() {
        let copy = copies.join(case.strip_prefix("tests/ui").unwrap());
        fs::create_dir_all(copy.parent().unwrap()).unwrap();
        fs::copy(case, copy).unwrap();
    }
    let run = Command::new(env::current_exe().unwrap())
        .args(["--exact", "mistakes_are_refused"])
        .env("TRYBUILD", "overwrite")
        .env(COPIES, copies)
        .output()
        .unwrap();
    assert!(run.status.success(), "{}", String::from_utf8_lossy(&run.stderr));
}

#[test]
fn one_mistake_gives_one_error_in_the_users_own_file() {
    let cases = cases();
    assert!(cases.len() >= 60, "only {} cases were found", cases.len());
    for case in cases {
        let stderr = fs::read_to_string(case.with_extension("stderr")).unwrap();
        let errors = stderr.lines().filter(|line| line.starts_with("error")).count();
        let wordy = WORDY.iter().find(|(name, _)| case.ends_with(name));
        assert_eq!(errors, wordy.map_or(1, |&(_, errors)| errors), "{}", case.display());

        let mut error = stderr.lines().skip_while(|line| !line.starts_with("error"));
        let place = error.find(|line| line.contains("-->")).unwrap();
        assert!(place.contains("--> tests/ui/"), "{}: {place}", case.display());
    }
}
