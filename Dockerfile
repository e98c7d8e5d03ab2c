# Targets: server (the default), evaluator and trainer.
# The base needs Python 3.11 or later as python3, with venv.
ARG BASE_IMAGE=python:3.11-slim-bookworm

FROM ${BASE_IMAGE} AS builder
RUN python3 -m venv /tools && /tools/bin/pip install --no-cache-dir uv==0.14.0
# The running images are read-only, so bytecode is compiled now.
ENV UV_COMPILE_BYTECODE=1 UV_NO_CACHE=1 UV_TLS_CA_STORE=system UV_PYTHON_DOWNLOADS=never VIRTUAL_ENV=/app
RUN python3 -m venv --without-pip /app

# The project and its dependencies are layers apart, so that a change of code rebuilds little.
FROM builder AS project
COPY . /source
RUN /tools/bin/uv pip install --no-deps /source

FROM builder AS server-dependencies
COPY requirements/server.txt /
RUN /tools/bin/uv pip install --no-deps --requirements /server.txt

FROM builder AS evaluator-dependencies
COPY requirements/evaluator.txt /
RUN /tools/bin/uv pip install --no-deps --requirements /evaluator.txt

FROM builder AS trainer-dependencies
# Where torch's CPU build comes from: PyTorch's own index, or --find-links=FOLDER.
ARG TORCH_SOURCE=--torch-backend=cpu
COPY requirements/trainer.txt /
RUN /tools/bin/uv pip install --no-deps "${TORCH_SOURCE}" --requirements /trainer.txt

FROM ${BASE_IMAGE} AS runtime
# A new Docker volume at /registry takes this folder's owner.
RUN useradd --uid 10001 --user-group --no-create-home --home-dir /nonexistent cropsteer \
    && install -d -o 10001 -g 10001 /registry
ENV PATH=/app/bin:$PATH \
    USER=cropsteer \
    PYTHONUNBUFFERED=1 \
    XDG_CACHE_HOME=/tmp/cache \
    NUMBA_CACHE_DIR=/tmp/cache/numba \
    MPLCONFIGDIR=/tmp/cache/matplotlib \
    CROPSTEER_HOST=0.0.0.0
USER 10001:10001
WORKDIR /tmp
ENTRYPOINT ["cropsteer"]

FROM runtime AS trainer
COPY --from=trainer-dependencies /app /app
COPY --from=project /app /app
ENV CROPSTEER_REGISTRY=/registry
CMD ["train"]

FROM runtime AS evaluator
COPY --from=evaluator-dependencies /app /app
COPY --from=project /app /app
ENV CROPSTEER_REGISTRY=/registry
CMD ["evaluate", "--new"]

FROM runtime AS server
COPY --from=server-dependencies /app /app
COPY --from=project /app /app
EXPOSE 50051 9464
CMD ["serve"]
