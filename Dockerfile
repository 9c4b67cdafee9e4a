# One image for the web server, the workers and beat. docs/deploying.md says how to run it.
FROM node:24-bookworm-slim AS node

FROM python:3.11-slim-bookworm AS build
RUN apt-get update && apt-get install --yes --no-install-recommends build-essential libmariadb-dev pkg-config
COPY --from=node /usr/local /opt/node
ENV PATH=$PATH:/opt/node/bin
COPY . /source
RUN python -m venv /opt/agent-platform \
    && /opt/agent-platform/bin/pip install --constraint /source/constraints.txt "/source[mysql,otel]"

FROM python:3.11-slim-bookworm
RUN apt-get update && apt-get install --yes --no-install-recommends libmariadb3 \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home agent
COPY --from=build /opt/agent-platform /opt/agent-platform
ENV PATH=/opt/agent-platform/bin:$PATH PYTHONUNBUFFERED=1
USER agent
WORKDIR /home/agent
EXPOSE 8000
ENTRYPOINT ["agent-platform"]
CMD ["serve", "--host", "0.0.0.0"]
