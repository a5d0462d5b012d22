FROM rust:1-trixie AS build
WORKDIR /source
COPY . .
RUN cargo build --release --locked --package schemawire-registry-server

FROM debian:trixie-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates curl \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --home-dir /var/lib/schemawire --shell /usr/sbin/nologin schemawire \
    && install --directory --owner schemawire --group schemawire /var/lib/schemawire
COPY --from=build /source/target/release/registry-server /usr/local/bin/

# These only move the defaults, so `listeners`, `data.dir` and `kafkastore.*` still work, from a file or a variable.
ENV SCHEMA_REGISTRY_PORT=8081
ENV XDG_DATA_HOME=/var/lib

# Without Kafka the schemas are here. Mount a named volume, or a new container starts its ids at 1 again.
VOLUME /var/lib/schemawire
# A number, so that Kubernetes can tell that it is not root.
USER 10001:10001
EXPOSE 8081
HEALTHCHECK --interval=5s --start-period=60s CMD ["curl", "--fail", "--silent", "http://127.0.0.1:8081/health/ready"]
ENTRYPOINT ["registry-server"]
