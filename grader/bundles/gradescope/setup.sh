#!/usr/bin/env bash
# Gradescope runs this once, as root, to build the image.
set -euo pipefail
export DEBIAN_FRONTEND=noninteractive

mkdir -p /usr/share/man/man1
apt-get update
apt-get install --yes --no-install-recommends python3 libseccomp2 @PACKAGES@
if ! /usr/bin/python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))'; then
    apt-get install --yes --no-install-recommends python3.11
fi
chmod 700 /autograder/source
