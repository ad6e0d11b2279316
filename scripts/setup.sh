# Shared by the other scripts: installs what a fresh Debian machine lacks, and enters .venv.
# It must also run on macOS's bash 3.2 and BSD tools, and in Git for Windows.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# apt_install REASON PACKAGE...
# If it can't install them it says so and carries on, since the script may not need them all.
apt_install() {
    local reason=$1 package missing=()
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
    as_root apt-get update -qq &&
        as_root env DEBIAN_FRONTEND=noninteractive \
            apt-get install --yes -qq --no-install-recommends "${missing[@]}" >/dev/null ||
        echo "That could not be done. Run this as root: apt-get install ${missing[*]}" >&2
}

as_root() {
    if [[ $(id -u) == 0 ]]; then
        "$@"
    else
        command -v sudo >/dev/null && sudo "$@"
    fi
}

is_new_enough() {
    "$1" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null
}

# Prints the name of a Python on PATH that can run grader.
find_python() {
    local name
    for name in python3 python $(compgen -c python3. | grep -E '^python3\.[0-9]+(\.exe)?$'); do
        if is_new_enough "$name"; then
            echo "$name"
            return
        fi
    done
    echo "grader needs Python 3.11 or later, and there is none on PATH." \
        "On Ubuntu 22.04: apt-get install python3.11 python3.11-venv" >&2
    return 2
}

venv_bin() {
    if [[ -d .venv/Scripts ]]; then echo "$PWD/.venv/Scripts"; else echo "$PWD/.venv/bin"; fi
}

make_venv() {
    local python version
    python=$(find_python)
    if ! "$python" -c 'import ensurepip' 2>/dev/null; then
        version=$("$python" -c 'import sys; print("%d.%d" % sys.version_info[:2])')
        apt_install "Python can't make a venv" "python$version-venv"
    fi
    "$python" -m venv --clear .venv
}

# enter_venv REQUIREMENT
# The dev extras are installed at the versions in constraints.txt, and anything else at the newest.
enter_venv() {
    local stamp inputs=(pyproject.toml) options=(--quiet --disable-pip-version-check)
    if [[ $1 == *dev* ]]; then
        inputs+=(constraints.txt)
        options+=(--constraint constraints.txt)
    fi
    if [[ ! -x $(venv_bin)/pip ]] || ! is_new_enough "$(venv_bin)/python"; then
        make_venv
    fi
    PATH="$(venv_bin):$PATH"
    stamp=.venv/installed-$({ cat "${inputs[@]}" && echo "$1"; } | cksum | cut -d' ' -f1)
    if [[ ! -e $stamp ]]; then
        echo "Installing grader into .venv" >&2
        python -m pip install "${options[@]}" --editable "$1"
        touch "$stamp"
    fi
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

# Debian's package starts a server on port 80 when it is installed. So this only unpacks the
# program from it, into .venv. Older releases keep the program in nginx-light.
prepare_nginx() {
    local folder
    if command -v nginx >/dev/null || [[ -x /usr/sbin/nginx ]]; then
        return
    fi
    if ! command -v apt-get >/dev/null; then
        echo "This is not Debian, so nothing is installed. The tests use nginx." >&2
        return
    fi
    echo "The tests put the site behind nginx: unpacking it into .venv" >&2
    folder=$(mktemp -d)
    (
        cd "$folder"
        download() { apt-get download -qq nginx nginx-light 2>/dev/null; }
        download || { as_root apt-get update -qq && download; } || exit
        for package in *.deb; do dpkg-deb --extract "$package" .; done
    ) && cp "$folder/usr/sbin/nginx" "$(venv_bin)" ||
        echo "That could not be done. Run this as root: apt-get install nginx" >&2
    rm -rf "$folder"
}
