//! Bytes that no sound peer would send. Counting allocations replaces the process's allocator, so
//! these tests have a binary of their own.

mod damage;
mod datagrams;
mod forged;
mod game;
mod packets;
mod rejoins;
mod session;
