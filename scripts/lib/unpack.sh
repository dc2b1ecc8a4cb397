# shellcheck shell=bash
# Installs Debian packages without privilege, by unpacking them into the private prefix.

# shellcheck source=scripts/lib/env.sh
source "$(dirname "${BASH_SOURCE[0]}")/env.sh"

unpacked_list=$vtakit_prefix/packages.txt

# missing_packages PACKAGE...: prints those that are neither on the system nor in the prefix.
missing_packages() {
  printf '%s\n' "$@" | grep --invert-match --line-regexp --fixed-strings --file=<(
    dpkg-query --show --showformat='${db:Status-Status} ${Package}\n' | sed -n 's/^installed //p'
    [[ ! -f $unpacked_list ]] || cat "$unpacked_list"
  )
}

# debian_path PATH: prints where a package's file is, in the prefix or on the system.
debian_path() {
  if [[ -e $vtakit_prefix$1 ]]; then echo "$vtakit_prefix$1"; else echo "$1"; fi
}

# start_private_apt FOLDER [LINE_OF_APT_CONF...]: afterwards, "${apt[@]}" keeps its state in FOLDER.
start_private_apt() {
  rm -rf "$1"
  mkdir -p "$1/lists/partial" "$1/cache/archives/partial"
  # The system's sources and proxies apply, but its state and its update hooks belong to root.
  printf '%s\n' "Dir::State::Lists \"$1/lists\";" "Dir::Cache \"$1/cache\";" '#clear APT::Update;' \
    "${@:2}" >"$1/apt.conf"
  apt=(apt-get -q --config-file "$1/apt.conf")
  # One broken source need not stop us: the next step fails if it mattered.
  "${apt[@]}" update || true
}

# unpack_packages PACKAGE...: unpacks them and the dependencies that are missing.
unpack_packages() {
  local work=$vtakit_deps/apt apt
  start_private_apt "$work"
  mkdir -p "$vtakit_prefix"

  # Upgrades in apt's plan are left out: a release keeps its ABI, and a second C library on the
  # library path would not match the system's loader.
  "${apt[@]}" install --simulate --no-install-recommends "$@" >"$work/plan"
  local planned needed deb
  mapfile -t planned < <(awk '$1 == "Inst" { print $2 }' "$work/plan")
  mapfile -t needed < <(missing_packages "${planned[@]}")

  (cd "$work" && "${apt[@]}" download "${needed[@]}")
  for deb in "$work"/*.deb; do
    dpkg -x "$deb" "$vtakit_prefix"
  done
  repair_links "$vtakit_prefix"
  repair_toolchain

  # Recorded last, so that an interrupted run is repeated.
  printf '%s\n' "${needed[@]}" >>"$unpacked_list"
  rm -rf "$work"
}

# unpack_sysroot FOLDER ARCHITECTURE PACKAGE...: unpacks another architecture's packages with all
# their dependencies. It does nothing if the folder was made from the same.
unpack_sysroot() {
  local root=$1 work=$1/apt wanted=$* apt deb
  [[ ! -f $root/made-from.txt || $(<"$root/made-from.txt") != "$wanted" ]] || return 0

  rm -rf "$root"
  start_private_apt "$work" "APT::Architecture \"$2\";" "APT::Architectures \"$2\";" \
    'Dir::State::Status "/dev/null";'
  "${apt[@]}" install --download-only --yes --no-install-recommends -o Debug::NoLocking=1 "${@:3}"
  for deb in "$work"/cache/archives/*.deb; do
    dpkg -x "$deb" "$root"
  done
  rm -rf "$work"
  repair_links "$root"
  echo "$wanted" >"$root/made-from.txt"
} >&2

# repair_links FOLDER: packages link to each other's files as if all were under /, but some are there.
repair_links() {
  local link target
  while IFS= read -rd '' link; do
    target=$(readlink "$1/$link")
    [[ $target == /* ]] || target=$(realpath --canonicalize-missing --no-symlinks "/${link%/*}/$target")
    if [[ -e $1$target || -L $1$target ]]; then
      target=$1$target
    fi
    ln --symbolic --force --no-dereference "$target" "$1/$link"
  done < <(find "$1" -xtype l -printf '%P\0')
}

repair_toolchain() {
  # This linker script names its parts by absolute path; bare names are searched for instead.
  local libc=$vtakit_prefix/usr/lib/$vtakit_triplet/libc.so
  if [[ -f $libc ]]; then
    sed -i -E 's| /[^ ]*/| |g' "$libc"
  fi
  # g++ looks for the rest of GCC only beside itself, and the system may hold that part.
  if [[ -e $vtakit_prefix/usr/bin/g++ && -d /usr/lib/gcc ]]; then
    cp --recursive --symbolic-link --no-clobber /usr/lib/gcc "$vtakit_prefix/usr/lib"
  fi
}
