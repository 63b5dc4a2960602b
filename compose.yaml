# UPSTREAM=https://api.anthropic.com docker compose up
services:
  turnguard:
    build: .
    command:
      - serve
      - --upstream=${UPSTREAM:-https://api.openai.com}
      - --redis=redis://redis:6379
    ports:
      - 127.0.0.1:8787:8787 # traffic
      - 127.0.0.1:8788:8788 # health and metrics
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
