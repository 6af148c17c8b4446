# Set DOMAIN and POSTGRES_PASSWORD in .env; docs/deployment.md has the steps.
x-navstudy: &navstudy
  restart: unless-stopped
  volumes: ["home:/data", "exchange:/exchange"]
  environment:
    NAVSTUDY_URL: https://${DOMAIN:?set DOMAIN}
    DATABASE_URL: postgres://navstudy:${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD}@postgres/navstudy
    REDIS_URL: redis://redis
    FORWARDED_ALLOW_IPS: "*" # only the proxy can reach the web containers
  depends_on:
    postgres: { condition: service_healthy }
    redis: { condition: service_started }

services:
  proxy:
    image: caddy:2
    restart: unless-stopped
    command: caddy reverse-proxy --from ${DOMAIN} --to web:8000
    ports: ["80:80", "443:443", "443:443/udp"]
    volumes: ["certificates:/data"]

  web:
    <<: *navstudy
    build: .
    command: serve --host 0.0.0.0 --no-worker
    healthcheck:
      test: ["CMD", "python", "-c", "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/healthz')"]
      start_period: 60s

  worker:
    <<: *navstudy
    build: { context: ., args: { EXTRAS: "[models]" } }
    command: worker

  postgres:
    image: postgres:15 # the version of pg_dump in the image, which `backup` uses
    restart: unless-stopped
    environment:
      POSTGRES_USER: navstudy
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck: { test: "pg_isready -h 127.0.0.1 -U navstudy", interval: 5s }

  redis:
    image: redis:7
    restart: unless-stopped

volumes: { home: {}, exchange: {}, database: {}, certificates: {} }
