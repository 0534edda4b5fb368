//! Files that are cut, damaged, foreign or newer, and writing that is interrupted.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{env, fs, process, thread};

use entity_core::prelude::*;
use entity_save::{LoadError, SaveError, Saves, load, load_from, save, save_to};

use crate::game::{Vault, game, sealed};
use crate::{fresh, sample};

const MEMORY_CAP: u64 = 64 << 10;

fn load_capped(world: &mut World, bytes: &[u8]) -> Result<(), LoadError> {
    let mut result = Ok(());
    let memory = allocation_counter::measure(|| result = load(world, bytes).map(drop));
    assert!(memory.bytes_max < MEMORY_CAP, "{} bytes were allocated", memory.bytes_max);
    result
}

fn flipped(bytes: &[u8], bit: usize) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    bytes[bit / 8] ^= 1 << (bit % 8);
    bytes
}

#[test]
fn every_cut_and_every_flipped_bit_is_refused_for_what_it_is() {
    let mut world = sample(game());
    let bytes = save(&world).unwrap();
    for length in 0..bytes.len() {
        let result = load_capped(&mut world, &bytes[..length]);
        assert!(matches!(result, Err(LoadError::Cut { .. })), "{length}: {result:?}");
    }
    for bit in 0..bytes.len() * 8 {
        let result = load_capped(&mut world, &flipped(&bytes, bit));
        assert!(matches!(result, Err(LoadError::Damaged { .. })), "{bit}: {result:?}");
    }
    let longer = [&bytes[..], &[0]].concat();
    assert!(matches!(load(&mut world, &longer), Err(LoadError::Damaged { .. })));
    assert_eq!(save(&world).unwrap(), bytes);
}

#[test]
fn a_changed_body_with_the_right_checksum_loads_or_changes_nothing() {
    let bytes = save(&sample(game())).unwrap();
    let body = &bytes[24..bytes.len() - 4];
    let empty = save(&fresh()).unwrap();
    for bit in (0..body.len() * 8).step_by(3) {
        let mut world = fresh();
        match load_capped(&mut world, &sealed(1, &flipped(body, bit))) {
            Ok(()) => world.step(),
            Err(_) => assert_eq!(save(&world).unwrap(), empty, "{bit}"),
        }
    }
}

#[test]
fn foreign_and_newer_files_say_so() {
    let mut world = fresh();
    for foreign in [&b"[]"[..], b"\x89PNG\r\n\x1a\n and then a whole picture of a wolf"] {
        assert!(matches!(load(&mut world, foreign), Err(LoadError::Foreign)));
    }
    let newer = load(&mut world, &sealed(2, b"anything"));
    assert!(matches!(newer, Err(LoadError::NewerFormat { version: 2, .. })));
    let other = World::builder().plugin(Saves::new().game("sheep")).build().unwrap();
    let error = load(&mut world, &save(&other).unwrap()).unwrap_err();
    assert_eq!(error.to_string(), "this is a save of another game, \"sheep\"");
}

fn folder(name: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{name}-{}", process::id()));
    fs::create_dir_all(&folder).unwrap();
    folder
}

#[test]
fn errors_of_the_file_system_name_the_file() {
    let (mut world, folder) = (fresh(), folder("missing"));
    let path = folder.join("nowhere/slot.save");
    let error = save_to(&world, &path).unwrap_err();
    assert!(matches!(error, SaveError::Io { .. }) && error.to_string().contains("slot.save"));
    let error = load_from(&mut world, &path).unwrap_err();
    assert!(matches!(error, LoadError::Io { .. }) && error.to_string().contains("slot.save"));
    fs::remove_dir_all(folder).unwrap();
}

#[test]
fn a_process_that_is_killed_while_saving_leaves_a_whole_file() {
    const NAME: &str = "bad_files::a_process_that_is_killed_while_saving_leaves_a_whole_file";
    const LENGTH: usize = 4 << 20;
    if let Some(path) = env::var_os("SAVE_UNTIL_KILLED") {
        let mut world = fresh();
        world.spawn::<Vault>(|vault| vault.pouch.label = "x".repeat(LENGTH));
        // Bounded, in case nobody is left to kill it.
        for _ in 0..1000 {
            save_to(&world, &path).unwrap();
            println!("saved");
        }
        return;
    }
    let folder = folder("killed");
    let path = folder.join("slot.save");
    for _ in 0..3 {
        let mut command = Command::new(env::current_exe().unwrap());
        command.args(["--exact", NAME, "--nocapture"]).env("SAVE_UNTIL_KILLED", &path);
        let mut saver = command.stdout(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(saver.stdout.take().unwrap()).lines();
        assert!(lines.any(|line| line.unwrap().ends_with("saved")));
        // Until the next save has a file open beside the old one.
        let files = || fs::read_dir(&folder).unwrap().map(|file| file.unwrap().path());
        while files().count() == 1 && saver.try_wait().unwrap().is_none() {
            thread::sleep(Duration::from_micros(100));
        }
        saver.kill().unwrap();
        assert!(!saver.wait().unwrap().success(), "it was still saving");

        let mut world = fresh();
        load_from(&mut world, &path).unwrap();
        assert_eq!(world.singleton::<Vault>().unwrap().pouch.label.len(), LENGTH);
        files().for_each(|file| fs::remove_file(file).unwrap());
    }
    fs::remove_dir_all(folder).unwrap();
}

#[test]
#[cfg(unix)]
fn saving_through_a_link_replaces_the_file_and_keeps_the_link() {
    let folder = folder("linked");
    let (file, link) = (folder.join("slot.save"), folder.join("latest.save"));
    fs::write(&file, "old").unwrap();
    std::os::unix::fs::symlink(&file, &link).unwrap();

    let world = sample(game());
    save_to(&world, &link).unwrap();
    assert!(link.is_symlink());
    assert_eq!(fs::read(&file).unwrap(), save(&world).unwrap());
    fs::remove_dir_all(folder).unwrap();
}
