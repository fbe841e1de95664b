# Two workers, for a PostgreSQL and a Temporal that you already have.
# UNBUILT: this file passes `docker-compose config`, and has never been started.
services:
  worker:
    build: .
    init: true
    restart: unless-stopped
    # A worker gives in-flight work 60 s. Docker's default would kill it after 10.
    stop_grace_period: 75s
    deploy:
      replicas: 2
    expose: ["8080", "9464"]
    environment:
      DURABLE_PTC_DATABASE_URL: ${DURABLE_PTC_DATABASE_URL:?name the PostgreSQL database of the journal}
      TEMPORAL_ADDRESS: ${TEMPORAL_ADDRESS:?name Temporal as host:port}
      # These pass through where they are set.
      TEMPORAL_NAMESPACE:
      TEMPORAL_API_KEY:
      ANTHROPIC_API_KEY:
