# Set-up that the scripts in this folder share. Source it; it moves to the project's root.
# shellcheck shell=bash

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit
target=${CARGO_TARGET_DIR:-$PWD/target}

# install_packages REASON PACKAGE...: installs those that are missing, and says why.
install_packages() {
  local reason=$1 package missing=() as_root=()
  shift
  if ! command -v apt-get >/dev/null; then
    echo "$reason: install your system's counterpart of Debian's $*" >&2
    return 1
  fi
  for package; do
    [ "$(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] || missing+=("$package")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  echo "$reason: installing ${missing[*]}" >&2
  [ "$(id -u)" = 0 ] || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qqy --no-install-recommends "${missing[@]}" >/dev/null
}

# The meshlet builder and the image metric are C++.
need_compiler() {
  command -v c++ >/dev/null || install_packages "No C++ compiler was found" g++
}

# need_adapter BINARY [FLAG...]: installs a software Vulkan driver unless `doctor` finds an adapter that works.
need_adapter() {
  "$1" doctor "${@:2}" >/dev/null 2>&1 ||
    install_packages "No adapter was found, so a software Vulkan driver will stand in" libvulkan1 mesa-vulkan-drivers
}

# python_tools NAME PIP-ARGUMENT...: puts a virtual environment with these packages first on the PATH.
python_tools() {
  local home=$target/python/$1
  shift
  python3 -c 'import ensurepip' 2>/dev/null || install_packages "Python cannot make environments" python3-venv
  [ -d "$home" ] || python3 -m venv "$home"
  "$home/bin/pip" install --quiet --disable-pip-version-check --no-compile "$@"
  PATH=$home/bin:$PATH
}

# conda_tools PACKAGE...: puts these packages from conda-forge on the PATH.
conda_tools() {
  command -v micromamba >/dev/null || { echo "micromamba is needed, to install $*" >&2 && return 1; }
  local action=create
  [ ! -d "$target/conda" ] || action=install
  micromamba "$action" --quiet --yes --prefix "$target/conda" --channel conda-forge "$@"
  PATH=$PATH:$target/conda/bin
}
