# One base for both stages, so that the virtual environment runs on the Python and libc that it was made for.
ARG BASE=python:3.14-slim-trixie

FROM ${BASE} AS build
WORKDIR /source
COPY pyproject.toml README.md LICENSE ./
COPY src src
RUN python -m venv --without-pip /opt/venv \
 && python -m pip --python /opt/venv/bin/python install --no-cache-dir --no-compile --only-binary :all: . \
 && python -m compileall -q -j 0 --invalidation-mode unchecked-hash /opt/venv/lib

FROM ${BASE}
# The base has no bytecode for the standard library, and a read-only root cannot cache any.
RUN python -m compileall -q -j 0 --invalidation-mode unchecked-hash \
    -x '/(site-packages|test|idlelib|tkinter|turtledemo|pydoc_data)/' /usr/local/lib/python3.*
COPY --from=build /opt/venv /opt/venv
# Crossplane runs every function as this user.
USER 2000:2000
EXPOSE 9443 8080
ENTRYPOINT ["/opt/venv/bin/fn-templating"]
