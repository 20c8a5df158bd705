# Two servers and a worker behind nginx, at http://localhost:8080/pilothouse.
# This has not been run by the project's tests. docs/servers.md says what has been checked, and how to start it.

name: pilothouse

x-settings: &settings
  PILOTHOUSE_PUBLIC_URL: ${PUBLIC_URL:-http://localhost:8080/pilothouse}
  PILOTHOUSE_SECRET_KEY: ${SECRET_KEY:?Set it in .env}
  PILOTHOUSE_DATABASE_URL: postgresql://pilothouse:${POSTGRES_PASSWORD:?Set it in .env}@postgres/pilothouse
  PILOTHOUSE_BLOB_URL: s3://pilothouse:${S3_SECRET:?Set it in .env}@pilothouse?endpoint=http://s3:9000
  PILOTHOUSE_TAKES_WORK: "false"
  PILOTHOUSE_TRUSTED_PROXIES: 172.29.43.2
  PILOTHOUSE_LOG_FORMAT: json

x-process: &process
  build: .
  restart: unless-stopped
  stop_grace_period: 30s
  depends_on:
    postgres: { condition: service_healthy }
    s3: { condition: service_started }

x-ready: &ready
  test: [CMD, python, -c, "from urllib.request import urlopen; urlopen('http://127.0.0.1:4318/healthz?ready=true')"]
  interval: 5s
  start_period: 60s

services:
  nginx:
    image: nginx:stable
    restart: unless-stopped
    ports: ["127.0.0.1:8080:8080"]
    volumes: ["./deploy/nginx.conf:/etc/nginx/conf.d/default.conf:ro"]
    networks:
      default: { ipv4_address: 172.29.43.2 }
    # nginx looks the servers' addresses up once, as it starts.
    depends_on:
      server-1: { condition: service_healthy, restart: true }
      server-2: { condition: service_healthy, restart: true }

  server-1:
    <<: *process
    healthcheck: *ready
    environment: { <<: *settings, PILOTHOUSE_RELAY_HOST: server-1 }

  server-2:
    <<: *process
    healthcheck: *ready
    environment: { <<: *settings, PILOTHOUSE_RELAY_HOST: server-2 }

  worker:
    <<: *process
    command: [worker]
    shm_size: 1gb # For Chromium.
    environment: { <<: *settings, PILOTHOUSE_RELAY_HOST: worker }
    volumes: ["worker:/data"]

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: pilothouse
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, pilothouse]
      interval: 2s
      start_period: 60s
    volumes: ["postgres:/var/lib/postgresql/data"]

  # Enough to try it. For data that matters, use a store that keeps copies.
  s3:
    image: rclone/rclone:1
    restart: unless-stopped
    entrypoint: [sh, -c]
    command: ['mkdir -p /data/pilothouse && exec rclone serve s3 --addr :9000 --auth-key "pilothouse,$$SECRET" /data']
    environment:
      SECRET: ${S3_SECRET}
    volumes: ["blobs:/data"]

networks:
  default:
    ipam:
      config: [{ subnet: 172.29.43.0/24, ip_range: 172.29.43.128/25 }]

volumes:
  blobs:
  postgres:
  worker:
