# A distributed installation on one machine. docs/deploying.md says what .env must hold.
name: agent-platform

x-platform: &platform
  build: .
  env_file: .env
  environment:
    DATABASE_URL: mysql://agent:${MYSQL_PASSWORD:?Set it in .env}@mysql:3306/agent
    REDIS_URL: redis://redis:6379/0
    SECRET_KEY: ${SECRET_KEY:?Set it in .env}
  init: true
  restart: unless-stopped
  depends_on:
    migrate: {condition: service_completed_successfully}
    redis: {condition: service_healthy}

services:
  migrate:
    <<: *platform
    command: migrate --no-input
    restart: "no"
    depends_on:
      mysql: {condition: service_healthy}

  web:
    <<: *platform
    command: serve --web-only --host 0.0.0.0
    ports: ["127.0.0.1:${PORT:-8000}:8000"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/healthz')"]
      start_period: 30s

  worker:
    <<: *platform
    command: worker
    deploy: {replicas: 2}

  beat:
    <<: *platform
    command: beat

  mysql:
    image: mysql:8.4
    command: --max-connections=1000 --innodb-buffer-pool-size=1G
    environment:
      MYSQL_DATABASE: agent
      MYSQL_USER: agent
      MYSQL_PASSWORD: ${MYSQL_PASSWORD}
      MYSQL_RANDOM_ROOT_PASSWORD: "yes"
    volumes: ["mysql:/var/lib/mysql"]
    restart: unless-stopped
    healthcheck:
      # Over TCP, which the server doesn't open while it is still setting itself up.
      test: [CMD, mysqladmin, ping, --host=127.0.0.1, --silent]
      interval: 5s
      start_period: 2m

  # It carries only nudges and counters, so it keeps nothing on disk.
  redis:
    image: redis:7
    command: [redis-server, --save, ""]
    restart: unless-stopped
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

volumes:
  mysql:
