# shellcheck shell=bash
# Installs programs that Debian has too old from conda-forge, each into a private folder.

# shellcheck source=scripts/lib/env.sh
source "$(dirname "${BASH_SOURCE[0]}")/env.sh"

# use_conda_package NAME VERSION: puts its programs on the PATH.
use_conda_package() {
  local prefix=$vtakit_deps/$1
  if ! compgen -G "$prefix/conda-meta/$1-$2-*.json" >/dev/null; then
    if ! command -v micromamba >/dev/null; then
      echo "${0##*/}: needs micromamba, to install $1 $2 from conda-forge" >&2
      exit 2
    fi
    micromamba create --quiet --yes --prefix "$prefix" --channel conda-forge "$1=$2" >&2
  fi
  PATH=$prefix/bin:$PATH
}

# Debian's cannot read SystemVerilog packages.
use_yosys() { use_conda_package yosys 0.69; }
