# `docker compose up`, then `docker compose exec api whyfit key`. See docs/operations.md.
name: whyfit

x-settings: &settings
  WHYFIT_DATA_DIR: /srv/data
  WHYFIT_DATABASE_URL: postgresql://whyfit@postgres:5432/whyfit
  WHYFIT_DATABASE_PASSWORD_FILE: /srv/passwords/database
  WHYFIT_BROKER_URL: redis://redis:6379/0
  WHYFIT_BROKER_PASSWORD_FILE: /srv/passwords/broker
  # Those with no value are passed on from your shell or from .env, if they are set there.
  WHYFIT_STORAGE_URL:
  WHYFIT_CACHE_SIZE:
  WHYFIT_LEASE_SECONDS:
  WHYFIT_LOG_LEVEL:
  AWS_ENDPOINT_URL:
  AWS_DEFAULT_REGION:
  AWS_ACCESS_KEY_ID:
  AWS_SECRET_ACCESS_KEY:

x-hardened: &hardened
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-logging: &logging
  driver: local # which rotates

x-whyfit: &whyfit
  <<: *hardened
  build:
    context: .
    target: cpu
    args: [TORCH_CPU_INDEX]
  init: true
  logging: *logging
  environment: *settings
  volumes: ["data:/srv/data", "passwords:/srv/passwords:ro"]

x-ready: &ready
  migrate: {condition: service_completed_successfully}
  redis: {condition: service_healthy}

x-worker: &worker
  <<: *whyfit
  restart: unless-stopped
  depends_on: *ready
  cpu_shares: 200 # of the usual 1024, so that calls stay prompt while every core trains
  healthcheck:
    test: [CMD, whyfit, health]
    interval: 60s
    timeout: 30s
    start_period: 120s

services:
  api:
    <<: *whyfit
    command: [whyfit, api, --host, 0.0.0.0, --port, "8000"]
    restart: unless-stopped
    depends_on: *ready
    ports: ["127.0.0.1:${WHYFIT_PORT:-8000}:8000"]
    environment:
      <<: *settings
      WHYFIT_API_KEY_FILE: /srv/key/api
      WHYFIT_API_KEY:
      WHYFIT_WEBHOOK_HOSTS:
      WHYFIT_WEBHOOK_SECRET:
      WHYFIT_MAX_QUEUED:
      WHYFIT_PREDICT_MEMORY:
      WHYFIT_PREDICT_SECONDS:
    volumes: ["data:/srv/data", "passwords:/srv/passwords:ro", "key:/srv/key"]
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - from http.client import *; c = HTTPConnection("127.0.0.1:8000"); c.request("GET", "/healthz"); assert c.getresponse().status == 200
      interval: 10s
      timeout: 5s
      start_period: 60s

  worker:
    <<: *worker
    command: [whyfit, worker, --queue, cpu]
    deploy:
      replicas: ${WHYFIT_WORKERS:-1}

  gpu-worker:
    <<: *worker
    profiles: [gpu]
    build: {context: ., target: gpu}
    command: [whyfit, worker, --queue, gpu]
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: 1, capabilities: [gpu]}]

  migrate:
    <<: *whyfit
    command: [whyfit, migrate]
    depends_on:
      postgres: {condition: service_healthy}

  passwords:
    <<: *whyfit
    command: [whyfit, secrets, /srv/passwords/database, /srv/passwords/broker]
    environment: {}
    volumes: ["passwords:/srv/passwords"]

  postgres:
    image: postgres:17
    restart: unless-stopped
    logging: *logging
    depends_on: &passwords
      passwords: {condition: service_completed_successfully}
    environment:
      POSTGRES_USER: whyfit
      POSTGRES_DB: whyfit
      POSTGRES_PASSWORD_FILE: /srv/passwords/database
    volumes: ["database:/var/lib/postgresql/data", "passwords:/srv/passwords:ro"]
    healthcheck:
      # Over TCP, since the server that the image starts for its first set-up listens only on a socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --port, "5432", --username, whyfit]
      interval: 3s
      start_period: 60s

  redis:
    <<: *hardened
    image: redis:7.4
    restart: unless-stopped
    logging: *logging
    depends_on: *passwords
    user: "10001" # who owns the password
    # It keeps nothing on disk: a lost message is sent again.
    command:
      - sh
      - -ec
      - |
        password=$$(cat /srv/passwords/broker)
        exec redis-server - <<END
        bind 0.0.0.0
        port 6379
        save ""
        requirepass $$password
        END
    volumes: ["passwords:/srv/passwords:ro"]
    healthcheck:
      test:
        - CMD-SHELL
        - REDISCLI_AUTH=$$(cat /srv/passwords/broker) redis-cli -p 6379 ping | grep -q PONG
      interval: 3s
      start_period: 30s

volumes:
  data:
  database:
  key:
  passwords:
