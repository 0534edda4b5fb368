//! Tells a page in development the certificate's hash, as the answer to any HTTP request.

use std::io;
use std::time::Duration;

use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;

use super::Certificate;

const LONGEST_REQUEST_BYTES: u64 = 16_384;
const LONGEST_WAIT: Duration = Duration::from_secs(5);

const HEAD: &[u8] = b"HTTP/1.1 200 OK\r\n\
    Access-Control-Allow-Origin: *\r\n\
    Cache-Control: no-store\r\n\
    Connection: close\r\n\
    Content-Length: 32\r\n\
    Content-Type: application/octet-stream\r\n\r\n";

/// Answers for as long as the present runtime lasts.
pub(super) fn start(
    listener: std::net::TcpListener,
    certificate: watch::Receiver<Certificate>,
) -> io::Result<()> {
    listener.set_nonblocking(true)?;
    let listener = TcpListener::from_std(listener)?;
    tokio::spawn(async move {
        loop {
            let Ok((stream, _)) = listener.accept().await else {
                // The process is probably out of files for now.
                tokio::time::sleep(Duration::from_millis(100)).await;
                continue;
            };
            let hash = certificate.borrow().hash();
            tokio::spawn(tokio::time::timeout(LONGEST_WAIT, answer(stream, hash)));
        }
    });
    Ok(())
}

async fn answer(mut stream: TcpStream, hash: [u8; 32]) -> io::Result<()> {
    // To close a socket with the request unread would reset it, and lose the answer.
    let mut lines = BufReader::new((&mut stream).take(LONGEST_REQUEST_BYTES)).lines();
    while lines.next_line().await?.is_some_and(|line| !line.is_empty()) {}
    stream.write_all(&[HEAD, &hash].concat()).await
}
