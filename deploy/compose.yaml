# Two workers, for a PostgreSQL and a Temporal that you already have.
# UNTESTED: this file passes `docker-compose config`, but has never been started.
services:
  worker:
    build: .
    init: true
    restart: unless-stopped
    # A stopping worker waits up to 60 s for work in progress. By default, Docker would kill it after 10 s.
    stop_grace_period: 75s
    deploy:
      replicas: 2
    expose: ["8080", "9464"]
    environment:
      DURABLE_PTC_DATABASE_URL: ${DURABLE_PTC_DATABASE_URL:?set it to the PostgreSQL URL of the journal}
      TEMPORAL_ADDRESS: ${TEMPORAL_ADDRESS:?set it to the host:port of Temporal}
      # These are passed on from the host's environment if they are set there.
      TEMPORAL_NAMESPACE:
      TEMPORAL_API_KEY:
      ANTHROPIC_API_KEY:
