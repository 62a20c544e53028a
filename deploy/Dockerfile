# One image for the driver, the scheduler and the workers, so that their versions agree.
# From the repository's root: docker build -f deploy/Dockerfile -t dissim-dask:0.1.0 .
FROM python:3.13-slim

COPY pyproject.toml README.md /source/
COPY dissim_dask /source/dissim_dask
COPY deploy/profiles /source/deploy/profiles
RUN pip install --no-cache-dir /source && useradd --create-home --uid 1000 dissim

USER 1000
# The install is read-only to this user, and compiled kernels need somewhere to go.
ENV NUMBA_CACHE_DIR=/tmp/numba
WORKDIR /data
CMD ["dissim", "--help"]
