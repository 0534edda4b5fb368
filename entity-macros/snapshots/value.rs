#[derive(SyncValue)]
enum Order {
    Hold,
    Wait { ticks: u8 },
}
