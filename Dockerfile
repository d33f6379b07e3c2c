FROM docker.io/library/debian:12-slim AS build
WORKDIR /src
COPY . .
RUN --mount=type=cache,target=/root/.cache/ccache scripts/package

# Installing the package keeps every library in dpkg's records, where vulnerability scanners look.
FROM docker.io/library/debian:12-slim AS runtime
RUN --mount=type=bind,from=build,source=/src/build/packages,target=/packages \
    apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends /packages/chandler_*.deb \
    && apt-get clean \
    && rm -rf /var/lib/apt/lists/* \
    && find / -xdev -type f -perm /6000 -exec chmod a-s {} +
USER 65532:65532
CMD ["chandler", "--help"]

# Only for docker-compose.yml, whose cluster runs no pods.
FROM runtime AS standin
COPY --from=build /src/build/testbin/deployment-standin /usr/bin/

FROM runtime
