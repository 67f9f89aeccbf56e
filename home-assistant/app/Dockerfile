# `make app` puts the wheel and the pinned versions beside this file.
FROM python:3.13-slim-bookworm
COPY constraints.txt homehark-*.whl /install/
RUN pip install --no-cache-dir --constraint /install/constraints.txt /install/homehark-*.whl
CMD ["homehark", "app"]
