//! The warnings that a test has caused.

use std::cell::RefCell;

use log::{Level, LevelFilter, Log, Metadata, Record};

thread_local! {
    static WARNINGS: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) };
}

struct Collector;

impl Log for Collector {
    fn enabled(&self, metadata: &Metadata) -> bool {
        metadata.level() <= Level::Warn
    }

    fn log(&self, record: &Record) {
        WARNINGS.with_borrow_mut(|warnings| warnings.push(record.args().to_string()));
    }

    fn flush(&self) {}
}

/// What this thread logs while it runs `test`.
pub fn warnings(test: impl FnOnce()) -> Vec<String> {
    // It fails if another test was first, which is as good.
    let _ = log::set_logger(&Collector);
    log::set_max_level(LevelFilter::Warn);
    WARNINGS.take();
    test();
    WARNINGS.take()
}
