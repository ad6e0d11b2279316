ARG BASE
ARG TOOLCHAIN

# The supervisor gets a Python of its own, with its own loader and libraries. It then runs in any
# Linux image that a course pins, whatever that image has or lacks.
FROM ${BASE} AS supervisor
RUN apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends python3 libseccomp2 \
 && mkdir -p /.supervisor/bin /.supervisor/lib \
 && cp -L /usr/bin/python3 /.supervisor/bin/ \
 && cp -a /usr/lib/python3.* /.supervisor/lib/ \
 && cp -L /usr/lib/*/libseccomp.so.2 /.supervisor/lib/ \
 && for library in $(ldd /usr/bin/python3 /usr/lib/python3.*/lib-dynload/_ctypes.* | grep -o '/[^ ]* (' | tr -d '('); \
    do cp -L "$library" /.supervisor/lib/; done \
 && mv /.supervisor/lib/ld-* /.supervisor/bin/loader

FROM ${TOOLCHAIN}
ARG PACKAGES
USER root
# apt's settings go afterwards, because they may name the marker's mirror or proxy.
RUN if [ -n "$PACKAGES" ]; then \
      mkdir -p /usr/share/man/man1 \
      && apt-get update \
      && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends $PACKAGES \
      && apt-get clean; \
    fi \
 && rm -rf /etc/apt /var/lib/apt /var/log/*
# No result depends on these, so an image in which they fail is only slower.
ARG SPEED_UPS
RUN sh -ec "$SPEED_UPS" || true
COPY --from=supervisor /.supervisor /.supervisor
