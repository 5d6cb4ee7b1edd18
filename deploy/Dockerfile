# From the repository's root: docker build -f deploy/Dockerfile -t toolwash .
FROM python:3.13-slim AS build
WORKDIR /source
COPY pyproject.toml README.md ./
COPY rules rules
COPY proxy proxy
RUN python -m venv /opt/toolwash && /opt/toolwash/bin/pip install --no-cache-dir ".[aws]"

FROM python:3.13-slim
RUN useradd --uid 10001 --user-group --no-create-home --home-dir /var/lib/toolwash toolwash \
    && install -d -o toolwash -g toolwash -m 700 /var/lib/toolwash /var/cache/toolwash
COPY --from=build /opt/toolwash /opt/toolwash
COPY --chmod=755 deploy/with-secrets /usr/local/bin/with-secrets
ENV PATH=/opt/toolwash/bin:$PATH TOOLWASH_HOME=/var/lib/toolwash XDG_CACHE_HOME=/var/cache/toolwash
USER 10001:10001
EXPOSE 8787
HEALTHCHECK --interval=15s --timeout=5s --start-period=60s \
    CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8787); c.request('GET', '/_toolwash/health'); exit(c.getresponse().status != 200)"]
ENTRYPOINT ["with-secrets", "/run/secrets", "toolwash"]
CMD ["serve", "--host", "0.0.0.0", "--log-format", "json"]
