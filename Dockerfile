FROM node:20-bookworm-slim AS wheel
RUN apt-get update && apt-get install -y --no-install-recommends python3-pip && rm -rf /var/lib/apt/lists/*
COPY . /source
RUN pip3 wheel --no-deps --wheel-dir /wheels /source

FROM python:3.11-slim-bookworm
# "[models]" adds torch, which only workers need.
ARG EXTRAS=""
RUN apt-get update && apt-get install -y --no-install-recommends postgresql-client && rm -rf /var/lib/apt/lists/*
COPY --from=wheel /wheels /wheels
RUN pip install --no-cache-dir "$(echo /wheels/navstudy-*.whl)${EXTRAS}" \
    && useradd --create-home navstudy && install -d -o navstudy -m 700 /data /exchange
USER navstudy
# Relative paths in commands mean this folder, where scenes come in and backups go out.
WORKDIR /exchange
ENV NAVSTUDY_HOME=/data HF_HOME=/data/models
EXPOSE 8000
ENTRYPOINT ["navstudy"]
CMD ["serve", "--host", "0.0.0.0"]
