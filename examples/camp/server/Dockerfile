# From the repository's root: docker build --file examples/camp/server/Dockerfile --tag camp-server:0.1 .
# This has not been built, and has not run on a cluster.
FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo build --release --locked --package camp-server --features web

FROM debian:bookworm-slim
COPY --from=build /source/target/release/camp-server /usr/local/bin/
RUN install --directory --owner 10000 --group 10000 /data
USER 10000:10000
WORKDIR /data
# Without `--key`, which the Fleet gives, anyone can join, and a page needs the TCP port.
EXPOSE 4000/udp 4001/udp 4001/tcp
# With no shell around it, so that it gets SIGTERM.
ENTRYPOINT ["camp-server", "--listen", "0.0.0.0:4000", "--listen-web", "0.0.0.0:4001"]
