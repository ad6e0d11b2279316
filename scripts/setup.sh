# Shared by the other scripts: installs what a fresh Debian machine lacks, and enters .venv.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# apt_install REASON PACKAGE...
apt_install() {
    local reason=$1 package missing=() as_root=()
    shift
    if ! command -v dpkg-query >/dev/null; then
        echo "This is not Debian, so nothing is installed. $reason: $*" >&2
        return
    fi
    for package in "$@"; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    echo "$reason: installing ${missing[*]}" >&2
    ((EUID == 0)) || as_root=(sudo)
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install --yes -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# enter_venv REQUIREMENT
enter_venv() {
    python3 -c 'import ensurepip' 2>/dev/null || apt_install "Python can't make a venv" python3-venv
    [[ -x .venv/bin/pip ]] || python3 -m venv .venv
    local stamp=".venv/installed-$(cksum pyproject.toml - <<<"$1" | cksum | cut -d' ' -f1)"
    if [[ ! -e $stamp ]]; then
        echo "Installing grader into .venv" >&2
        .venv/bin/pip install --quiet --disable-pip-version-check --editable "$1"
        touch "$stamp"
    fi
    PATH="$PWD/.venv/bin:$PATH"
}

has_engine() {
    python -c 'from grader.sandbox.docker_engine.client import connect; connect()' 2>/dev/null
}

prepare_engine() {
    apt_install "To make a base image if no registry answers" mmdebstrap
}

# prepare_bubblewrap REASON
prepare_bubblewrap() {
    apt_install "$1" bubblewrap libseccomp2 python3 default-jdk-headless g++
}
