# shellcheck shell=bash
# Builds the Python package in place, for a private virtual environment.

# shellcheck source=scripts/lib/cmake.sh
source "$(dirname "${BASH_SOURCE[0]}")/cmake.sh"
# shellcheck source=scripts/lib/venv.sh
source "$vtakit_root/scripts/lib/venv.sh"

python_tools=$vtakit_deps/python/bin

install_python() {
  install_packages python3 python3-dev
  make_venv_from "$vtakit_deps/python" "$vtakit_root/scripts/lib/requirements.txt"
}

# build_with_python TARGET [CMAKE_ARGUMENT...]: afterwards, that Python can import vtakit.
build_with_python() {
  install_python
  configure "$build_folder" -DVTAKIT_PYTHON=ON "-DPython_EXECUTABLE=$python_tools/python" "${@:2}"
  cmake --build "$build_folder" --target "$1"
  local site=("$vtakit_deps"/python/lib/python3*/site-packages)
  echo "$vtakit_root/build/python" >"${site[0]}/vtakit.pth"
} >&2

lint_python() (
  cd "$vtakit_root" || exit
  "$python_tools/ruff" check && "$python_tools/ruff" format --check &&
    "$python_tools/mypy" apps/python/vtakit docs examples hw/synthesis scripts/lib/coverage_report.py tests/bench
) >&2
