FROM python:3.13-slim-bookworm AS build
COPY . /source
RUN python -m venv /opt/homehark && /opt/homehark/bin/pip install --no-cache-dir --constraint /source/constraints.txt /source

FROM python:3.13-slim-bookworm
# ALSA, for a microphone on this machine.
# hadolint ignore=DL3008
RUN apt-get update && apt-get install --yes --no-install-recommends libasound2 && rm -rf /var/lib/apt/lists/*
COPY --from=build /opt/homehark /opt/homehark
ENV PATH=/opt/homehark/bin:$PATH
RUN useradd --uid 1000 homehark && install --directory --owner homehark /household/homehark-data
USER 1000
WORKDIR /household
ENTRYPOINT ["homehark"]
CMD ["run"]
