//! The programs that a test starts, and ends again.

use std::io::{BufRead, BufReader};
use std::process::{Child, ChildStdout, Command, Stdio};

pub struct Process {
    child: Child,
    output: BufReader<ChildStdout>,
}

impl Process {
    pub fn start(command: &mut Command) -> Self {
        let child = command.stdout(Stdio::piped()).spawn();
        let mut child = child.unwrap_or_else(|error| panic!("{command:?} does not start: {error}"));
        Self { output: BufReader::new(child.stdout.take().unwrap()), child }
    }

    /// The rest of the next line that it prints with this start.
    pub fn line_after(&mut self, start: &str) -> String {
        let mut lines = (&mut self.output).lines().map(Result::unwrap);
        let rest = lines.find_map(|line| Some(line.strip_prefix(start)?.to_owned()));
        rest.unwrap_or_else(|| panic!("a program has ended without printing {start:?}"))
    }

    /// Asks it to end, as an orchestrator would.
    pub fn terminate(&self) {
        let kill = format!("kill -TERM {}", self.child.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}
