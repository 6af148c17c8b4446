FROM python:3.15-bookworm AS wheel
COPY --from=node:26-bookworm-slim /usr/local /usr/local
# orjson's wheel needs a newer glibc than Debian 12's, so it is built here.
COPY --from=rust:1-bookworm /usr/local /usr/local
ENV RUSTUP_HOME=/usr/local/rustup PATH=/usr/local/cargo/bin:$PATH
COPY . /source
RUN pip wheel --no-deps --wheel-dir /wheels /source orjson

FROM python:3.15-slim-bookworm
# "[models]" adds torch, which only workers need.
ARG EXTRAS=""
RUN apt-get update && apt-get install -y --no-install-recommends postgresql-client && rm -rf /var/lib/apt/lists/*
COPY --from=wheel /wheels /wheels
RUN pip install --no-cache-dir --find-links /wheels "$(echo /wheels/navstudy-*.whl)${EXTRAS}" \
    && useradd --create-home navstudy && install -d -o navstudy -m 700 /data /exchange
USER navstudy
# Relative paths in commands mean this folder, where scenes come in and backups go out.
WORKDIR /exchange
ENV NAVSTUDY_HOME=/data HF_HOME=/data/models
EXPOSE 8000
ENTRYPOINT ["navstudy"]
CMD ["serve", "--host", "0.0.0.0"]
