# PostgreSQL, the app and a worker. See docs/deploying.md.
name: statedeck

x-statedeck: &statedeck
  build: .
  restart: unless-stopped
  init: true
  # Running commands get this long to finish. One that is cut off has committed nothing.
  stop_grace_period: 60s
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  depends_on:
    db: {condition: service_healthy}
  # Passes on any other STATEDECK_ setting.
  env_file: [{path: .env, required: false}]
  environment:
    STATEDECK_DB: postgresql://statedeck@db/statedeck
    # Beside the URL and not in it, so that it needs no escaping.
    PGPASSWORD: &password ${POSTGRES_PASSWORD:?Put a password of your own in the file .env}
    STATEDECK_LOG_FORMAT: ${STATEDECK_LOG_FORMAT:-json}

services:
  db:
    image: postgres:17
    restart: unless-stopped
    # A busy process of Statedeck opens up to 60, while the server has them to spare.
    command: [postgres, -c, max_connections=400]
    shm_size: 256mb
    environment:
      POSTGRES_USER: statedeck
      POSTGRES_PASSWORD: *password
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP, which the server that sets up a new volume does not listen on.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, statedeck]
      interval: 3s
      retries: 20

  app:
    <<: *statedeck
    command: [statedeck, serve, --host, 0.0.0.0, --port, "${PORT:-8000}", --no-worker]
    ports: ["${BIND_ADDRESS:-127.0.0.1}:${PORT:-8000}:${PORT:-8000}"]
    healthcheck:
      test: [CMD, curl, --fail, --silent, --noproxy, "*", "http://127.0.0.1:${PORT:-8000}/readyz"]
      interval: 10s
      timeout: 5s
      start_period: 60s

  worker:
    <<: *statedeck
    command: [statedeck, worker]
    healthcheck:
      test: [CMD, statedeck, health, --worker]
      interval: 30s
      timeout: 20s
      start_period: 60s

volumes:
  database:
