//! The `loopback` example, as the three processes that it is.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::thread;
use std::time::Instant;

use crate::table::DEADLINE;

/// A run of the example, which is killed if it is still going when the test ends.
struct Process {
    child: Child,
    lines: Receiver<String>,
    deadline: Instant,
}

impl Process {
    fn start(arguments: &[&str]) -> Self {
        let mut command = Command::new(env!("CARGO_BIN_EXE_loopback"));
        let mut child = command.args(arguments).stdout(Stdio::piped()).spawn().unwrap();
        let (output, (sender, lines)) = (BufReader::new(child.stdout.take().unwrap()), channel());
        thread::spawn(move || {
            output.lines().map_while(Result::ok).try_for_each(|it| sender.send(it))
        });
        Self { child, lines, deadline: Instant::now() + DEADLINE }
    }

    /// `None` once it has closed its output.
    fn next_line(&self) -> Option<String> {
        match self.lines.recv_timeout(self.deadline.saturating_duration_since(Instant::now())) {
            Ok(line) => Some(line),
            Err(RecvTimeoutError::Disconnected) => None,
            Err(RecvTimeoutError::Timeout) => panic!("a process ran past its deadline"),
        }
    }

    /// Waits for a line with these words, and gives what follows them.
    fn wait_for(&self, words: &str) -> String {
        let mut lines = std::iter::from_fn(|| self.next_line());
        let rest = lines.find_map(|line| Some(line.split_once(words)?.1.to_owned()));
        rest.unwrap_or_else(|| panic!("a process ended without printing {words:?}"))
    }

    /// Waits for it to end well, and gives the rest of its output.
    fn finish(mut self) -> Vec<String> {
        let lines = std::iter::from_fn(|| self.next_line()).collect();
        assert!(self.child.wait().unwrap().success(), "it failed after {lines:#?}");
        lines
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

#[test]
fn the_example_starts_three_processes_and_stops_by_itself() {
    let lines = Process::start(&[]).finish();
    let count = |words| lines.iter().filter(|line| line.contains(words)).count();
    assert_eq!(["3 of 3", "5 of 5", "the client left"].map(count), [1, 1, 2], "{lines:#?}");
}

#[test]
fn a_killed_client_times_out_and_the_ids_that_it_held_come_free() {
    let server = Process::start(&["server"]);
    let address = server.wait_for("listening at ");
    let victim = Process::start(&["client", &address, "1000000"]);
    victim.wait_for("client 0: 1 of");
    let survivor = Process::start(&["client", &address, "1000000"]);
    survivor.wait_for("client 1: 1 of");

    drop(victim);
    let freed = server.wait_for("client 0 is gone (the other side stopped answering), and ");
    let freed: usize = freed.trim_end_matches(" ids came free").parse().unwrap();
    // Each player has one coin's destroy in flight at most, so the rest waited for the victim.
    assert!(freed > 2, "only {freed} ids came free");

    survivor.lines.try_iter().for_each(drop);
    survivor.wait_for("coins");
}
