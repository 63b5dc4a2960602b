# export TURNGUARD_ADMIN_TOKEN=$(openssl rand -hex 16)
# UPSTREAM=https://api.anthropic.com docker compose up
#
# The page is at http://127.0.0.1:8788. Give any user name, and the token as the password.
services:
  turnguard:
    build: .
    command:
      - serve
      - --upstream=${UPSTREAM:-https://api.openai.com}
      - --redis=redis://redis:6379
    environment:
      # Without a token the page stays closed. Health and metrics need none.
      TURNGUARD_ADMIN_TOKEN: ${TURNGUARD_ADMIN_TOKEN:-}
    ports:
      - 127.0.0.1:8787:8787 # traffic
      - 127.0.0.1:8788:8788 # the page, health and metrics
    depends_on:
      redis:
        condition: service_healthy
    # Longer than the default drain of 2 minutes, so that open streams can finish.
    stop_grace_period: 2m10s
    restart: unless-stopped
    read_only: true
    cap_drop: [ALL]

  redis:
    image: docker.io/library/redis:7-alpine
    command: redis-server --appendonly yes --maxmemory 512mb --maxmemory-policy volatile-lru
    volumes:
      - redis:/data
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 2s
    restart: unless-stopped

volumes:
  redis:
