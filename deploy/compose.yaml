# With the three variables under `secrets` set: docker compose -f deploy/compose.yaml up -d
services:
  toolwash:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    image: toolwash
    command: [serve, --host, 0.0.0.0, --workers, "2", --log-format, json]
    # Plain HTTP, so for this machine only. Put TLS in front, as nginx.conf does.
    ports: ["127.0.0.1:8787:8787"]
    secrets: [TOOLWASH_KEY, TOOLWASH_TOKEN, TOOLWASH_DASHBOARD_TOKEN]
    volumes:
      - home:/var/lib/toolwash
      - cache:/var/cache/toolwash
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    # A little over limits.drain_seconds.
    stop_grace_period: 620s
    restart: unless-stopped

# Compose copies these into the container, which it cannot do if that is read_only.
secrets:
  TOOLWASH_KEY: {environment: TOOLWASH_KEY}
  TOOLWASH_TOKEN: {environment: TOOLWASH_TOKEN}
  TOOLWASH_DASHBOARD_TOKEN: {environment: TOOLWASH_DASHBOARD_TOKEN}

volumes:
  home:
  cache:
