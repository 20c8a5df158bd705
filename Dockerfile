# This image has not been built or run by the project's tests. docs/servers.md says what has been checked.

FROM node:22-bookworm-slim AS node

FROM python:3.12-slim-bookworm AS wheel
COPY --from=node /usr/local/bin/node /usr/local/bin/node
COPY --from=node /usr/local/lib/node_modules /usr/local/lib/node_modules
RUN ln -s ../lib/node_modules/npm/bin/npm-cli.js /usr/local/bin/npm
WORKDIR /source
COPY pyproject.toml hatch_build.py LICENSE README.md ./
COPY docs docs
COPY web web
COPY src src
RUN pip wheel --no-cache-dir --no-deps --wheel-dir /wheel .

FROM python:3.12-slim-bookworm
# git is for repositories, Chromium for agents that browse, and tini collects the processes that they leave.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends chromium fonts-liberation git tini \
    && rm -rf /var/lib/apt/lists/*
COPY requirements.txt /tmp/pins.txt
COPY --from=wheel /wheel /tmp/wheel
RUN pip install --no-cache-dir --constraint /tmp/pins.txt "$(echo /tmp/wheel/*.whl)[browser,grpc,oidc,parquet,s3]" \
    && useradd --create-home --uid 10001 pilothouse \
    && install --directory --owner pilothouse --mode 0700 /data
USER 10001
WORKDIR /home/pilothouse
ENV PILOTHOUSE_DATA_DIR=/data PILOTHOUSE_HOST=0.0.0.0
VOLUME /data
EXPOSE 4318
ENTRYPOINT ["tini", "--", "pilothouse"]
CMD ["serve"]
