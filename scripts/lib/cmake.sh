# shellcheck shell=bash
# Configures and builds the project in build/.

# shellcheck source=scripts/lib/install.sh
source "$(dirname "${BASH_SOURCE[0]}")/install.sh"

build_packages=(
  g++ cmake ninja-build
  libsystemc-dev libspdlog-dev libfmt-dev libcli11-dev nlohmann-json3-dev libedit-dev
  libflatbuffers-dev flatbuffers-compiler libonnx-dev libprotobuf-dev libhwy-dev libgemmlowp-dev
  verilator zlib1g-dev
  libgtest-dev libgmock-dev
)

build_folder=$vtakit_root/build

# configure FOLDER [CMAKE_ARGUMENT...]
configure() {
  install_packages "${build_packages[@]}"
  # CMake cannot detect the library architecture when the compiler's path has a space.
  cmake -S "$vtakit_root" -B "$1" -G Ninja --log-level=WARNING \
    -DCMAKE_BUILD_TYPE=Release -DCMAKE_LIBRARY_ARCHITECTURE="$vtakit_triplet" \
    ${VTAKIT_WERROR:+"-DVTAKIT_WERROR=$VTAKIT_WERROR"} "${@:2}"
}

# build_targets TARGET...: leaves standard output to the caller's results.
build_targets() {
  configure "$build_folder"
  cmake --build "$build_folder" --target "$@"
} >&2
