FROM python:3.11-slim

# curl is for the health check. The fonts draw names in other scripts than Latin in PNG and PDF exports.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends curl fonts-noto-core fonts-noto-cjk \
    && rm -rf /var/lib/apt/lists/*

WORKDIR /usr/src/statedeck
COPY pyproject.toml constraints.txt README.md ./
COPY statedeck statedeck
COPY webapp webapp
COPY templates templates
COPY static static
RUN pip install --no-cache-dir --constraint constraints.txt .

# With no STATEDECK_DB, the SQLite file goes in this user's home.
RUN useradd --uid 10001 --create-home --home-dir /data statedeck
USER 10001
WORKDIR /data

EXPOSE 8000
CMD ["statedeck", "serve", "--host", "0.0.0.0"]
