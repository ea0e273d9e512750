# Two targets: cpu, the default, and gpu. They differ only in PyTorch's build, which brings its own CUDA libraries.
FROM python:3.11-slim-bookworm AS base

FROM base AS build
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1 PATH=/opt/whyfit/bin:$PATH
RUN python -m venv /opt/whyfit
WORKDIR /source
COPY constraints.txt ./

FROM build AS wheel
COPY . .
RUN pip wheel --no-deps --wheel-dir /wheel .

FROM build AS build-gpu
RUN pip install --constraint constraints.txt torch
COPY --from=wheel /wheel /wheel
RUN pip install --constraint constraints.txt /wheel/*.whl

FROM build AS build-cpu
# An index with PyTorch's CPU builds. Without one pip takes its default build, which works but is gigabytes larger.
ARG TORCH_CPU_INDEX=
RUN pip install --constraint constraints.txt ${TORCH_CPU_INDEX:+--extra-index-url "$TORCH_CPU_INDEX"} torch
COPY --from=wheel /wheel /wheel
RUN pip install --constraint constraints.txt /wheel/*.whl

FROM base AS runtime
# LightGBM needs OpenMP. A new volume takes its owner from the folder that it is mounted on.
RUN apt-get update && apt-get install --yes --no-install-recommends libgomp1 && rm -r /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home whyfit \
    && install --directory --owner whyfit --group whyfit --mode 700 /srv/data /srv/key /srv/passwords
ENV PATH=/opt/whyfit/bin:$PATH WHYFIT_DATA_DIR=/srv/data WHYFIT_API_KEY_FILE=/srv/key/api
WORKDIR /home/whyfit
USER 10001
EXPOSE 8000
CMD ["whyfit", "serve", "--host", "0.0.0.0"]

FROM runtime AS gpu
COPY --from=build-gpu /opt/whyfit /opt/whyfit

FROM runtime AS cpu
COPY --from=build-cpu /opt/whyfit /opt/whyfit
