# shellcheck shell=bash
# Installs Python packages from PyPI into a private virtual environment.

# shellcheck source=scripts/lib/install.sh
source "$(dirname "${BASH_SOURCE[0]}")/install.sh"

# make_venv DIRECTORY REQUIREMENT...: does nothing if it was made from the same requirements.
make_venv() {
  local venv=$1
  shift
  # The record includes the path because a virtual environment does not survive a move.
  local record=$venv/made-from.txt wanted="$venv $*"
  [[ ! -f $record || $(<"$record") != "$wanted" ]] || return 0

  install_packages python3 python3-pip-whl ca-certificates
  # pip runs straight from its wheel, because ensurepip cannot find that in the private prefix.
  "$(debian_path /usr/bin/python3)" -m venv --clear --without-pip "$venv"
  local wheels=("$(debian_path /usr/share/python-wheels)"/pip-*.whl)
  local pip=("$venv/bin/python" "${wheels[0]}/pip" --disable-pip-version-check)

  # Unpacking ca-certificates does not run the script that bundles them.
  if [[ ! -f /etc/ssl/certs/ca-certificates.crt && -z ${PIP_CERT:-} ]]; then
    cat "$(debian_path /usr/share/ca-certificates)"/mozilla/*.crt >"$venv/certificates.pem"
    pip+=(--cert "$venv/certificates.pem")
  fi

  echo "Installing into $venv: $*"
  # Few of the modules are ever imported, and to compile all would take most of the time.
  "${pip[@]}" install --quiet --no-compile "$@"
  echo "$wanted" >"$record"
} >&2

# make_venv_from DIRECTORY REQUIREMENTS_FILE
make_venv_from() {
  local requirements
  mapfile -t requirements < <(grep -v '^#' "$2")
  make_venv "$1" "${requirements[@]}"
}
