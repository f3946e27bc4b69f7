FROM rust:1.95-bookworm AS build
RUN apt-get update && apt-get install -y --no-install-recommends python3-venv && rustup target add wasm32-wasip2
COPY . /source
RUN python3 -m venv /opt/netsluice && /opt/netsluice/bin/pip install --no-cache-dir /source

FROM debian:bookworm-slim
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates && rm -rf /var/lib/apt/lists/* \
    && useradd --system --home-dir /state netsluice && install -d -m 700 -o netsluice /state
COPY --from=build /opt/netsluice /opt/netsluice
USER netsluice
WORKDIR /app
ENV PATH=/opt/netsluice/bin:$PATH NETSLUICE_STATE_DIR=/state NETSLUICE_CACHE_DIR=/state/cache
# A new volume starts with the compiled plugins. On another kind of processor they are compiled again.
# The state of this run is thrown away, so that containers share no key.
RUN netsluice prepare --state-dir /tmp/build && rm -r /tmp/build
VOLUME /state
EXPOSE 8080
ENTRYPOINT ["netsluice"]
CMD ["serve", "--listen", "0.0.0.0:8080", "--testbed", "/app/testbed.yaml"]
