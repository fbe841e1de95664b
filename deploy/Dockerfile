# A worker for your project. UNTESTED: this file has never been built with Docker.
# Copy it, with its .dockerignore, beside your package.json and durable-ptc.config.ts.

# Alpine does not work, because Temporal's native module needs glibc.
FROM node:22-bookworm-slim

# Temporal's client reads the system's certificates. Local execution and pinned scripts also need python3 and
# bubblewrap, and a container that may create user namespaces.
RUN apt-get update \
  && apt-get install -y --no-install-recommends ca-certificates \
  && rm -rf /var/lib/apt/lists/*

ENV NODE_ENV=production
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --omit=dev
COPY . .

USER node
EXPOSE 8080 9464
HEALTHCHECK --start-period=30s \
  CMD ["node", "-e", "fetch('http://127.0.0.1:8080/readyz').then(({ ok }) => process.exit(ok ? 0 : 1))"]

# The worker runs without npm, so that it receives SIGTERM and can finish the writes that it has started.
ENTRYPOINT ["node_modules/.bin/durable-ptc"]
CMD ["worker", "--health", "0.0.0.0:8080", "--metrics", "0.0.0.0:9464"]
