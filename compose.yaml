# Muster and its Postgres. Put POSTGRES_PASSWORD=… in a file named .env, then: docker compose up

services:
  muster:
    build: .
    environment:
      MUSTER_DATABASE_URL: postgres://muster@postgres/muster
      PGPASSWORD: ${POSTGRES_PASSWORD:?Set it in .env}
      MUSTER_PUBLIC_URL: ${MUSTER_PUBLIC_URL:-http://localhost:8080}
    ports:
      # This machine alone, since it is plain HTTP.
      - 127.0.0.1:8080:8080
    volumes:
      - key:/var/lib/muster
    depends_on:
      postgres:
        condition: service_healthy
    stop_grace_period: 20s
    restart: unless-stopped

  postgres:
    image: postgres:18
    command: -c shared_buffers=256MB -c autovacuum_naptime=5s -c log_error_verbosity=terse
    environment:
      POSTGRES_USER: muster
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set it in .env}
    volumes:
      - database:/var/lib/postgresql
    healthcheck:
      test: pg_isready --host 127.0.0.1 --username muster
      interval: 2s
      retries: 30
    restart: unless-stopped

volumes:
  key:
  database:
