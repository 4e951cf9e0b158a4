# docker build --file docker/Dockerfile --tag wrapsel .
FROM python:3.13-slim AS build
COPY . /source
RUN pip wheel --no-deps --wheel-dir /wheels /source \
    && python -m venv --without-pip /opt/wrapsel \
    && pip --python /opt/wrapsel/bin/python install --compile --no-cache-dir \
        --constraint /source/constraints.txt /wheels/wrapsel-*.whl

FROM python:3.13-slim
RUN useradd --create-home --uid 10001 wrapsel
COPY --from=build /opt/wrapsel /opt/wrapsel
COPY deployments /opt/deployments
ENV PATH=/opt/wrapsel/bin:$PATH \
    NUMBA_CACHE_DIR=/home/wrapsel/.cache/numba \
    PREFECT_SERVER_UI_STATIC_DIRECTORY=/home/wrapsel/.cache/prefect-ui \
    PREFECT_SERVER_ANALYTICS_ENABLED=false \
    DO_NOT_TRACK=1
USER 10001
WORKDIR /home/wrapsel
RUN --mount=source=docker/warm.py,target=/tmp/warm.py python /tmp/warm.py
ENTRYPOINT ["wrapsel"]
CMD ["--help"]
