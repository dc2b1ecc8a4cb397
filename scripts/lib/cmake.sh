# shellcheck shell=bash
# Configures and builds the project in build/.

# shellcheck source=scripts/lib/install.sh
source "$(dirname "${BASH_SOURCE[0]}")/install.sh"

build_tools=(g++ cmake ninja-build flatbuffers-compiler verilator)
build_libraries=(
  libsystemc-dev libspdlog-dev libfmt-dev libcli11-dev nlohmann-json3-dev libedit-dev
  libflatbuffers-dev libonnx-dev libprotobuf-dev libhwy-dev libgemmlowp-dev zlib1g-dev
  libgtest-dev libgmock-dev
)

build_folder=$vtakit_root/build

# configure FOLDER [CMAKE_ARGUMENT...]
configure() {
  install_packages "${build_tools[@]}" "${build_libraries[@]}"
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
