#!/usr/bin/env bash
# Turns RTL into a library for the rtl back end, and prints the library's name. This is the work of
# `vtakit build-rtl`, whose help has the options; the caller has turned the config into the first two
# arguments.
#
# Usage: build_library.sh OWN_LIBRARY 'KEY=VALUE...' [SOURCES TOP] [-o LIBRARY] [OPTION...]
#
# OWN_LIBRARY is where vtakit seeks its own core for that config. The tools are those of VERILATOR,
# CXX, CXXFLAGS and LDFLAGS. VTAKIT_VERILATED may name runtime.cpp, compiled. VTAKIT_TRAINER may
# name the vtakit command, which then profiles vtakit's own core for the compiler.
set -euo pipefail

unset CDPATH
harness=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd -P)

fail() {
  echo "build-rtl: $1" >&2
  exit 2
}

read_arguments() {
  local own_library=$1 named=() altered=''
  read -ra macros <<<"$2"
  shift 2
  output='' any_cpu='' options=(+define+VTA_OBSERVE) coverage=()
  while (($# > 0)); do
    case $1 in
      --no-observe) options=() altered=$1 ;;
      --coverage) coverage=(--coverage-line) altered=$1 ;;
      --any-cpu) any_cpu=1 ;;
      -o)
        [[ -n ${2:-} ]] || fail "-o needs a value"
        output=$2
        shift
        ;;
      -*) fail "unknown option $1" ;;
      *) named+=("$1") ;;
    esac
    shift
  done
  options+=("${coverage[@]}" "${macros[@]/#/+define+VTA_}")

  case ${#named[@]} in
    0) sources=${harness%/*}/rtl/vta_core.f top=vta_core ;;
    2) sources=${named[0]} top=${named[1]} output=${output:-$PWD/lib$top.so} ;;
    *) fail "give both the sources and their top module, or neither" ;;
  esac
  trains=''
  ((${#named[@]} + ${#coverage[@]} > 0)) || trains=${VTAKIT_TRAINER:-}
  # A random start then reaches each 'x too. That costs a twentieth of the speed.
  [[ -n $trains ]] || options+=(--x-assign unique)
  [[ -n $output || -z $altered ]] || fail "$altered needs -o"
  output=${output:-$own_library}
  [[ $output != */ ]] || output+=${own_library##*/}
}

# files_with GREP_OPTION: the folder's sources that have a package, or those that have none.
files_with() (
  cd -- "$folder"
  grep -rZE "$1" '^\s*package\s' --include='*.sv' --include='*.v' . | LC_ALL=C sort -z ||
    true # Finding none is no error.
)

# Verilator expands variables in paths, so it runs within the folder, and never sees that one's name.
find_sources() {
  local files
  if [[ -d $sources ]]; then
    folder=$sources
    mapfile -d '' files < <(files_with --files-with-matches; files_with --files-without-match)
    ((${#files[@]} > 0)) || fail "$sources has no .sv or .v files"
  elif [[ -f $sources && $sources == *.f ]]; then
    folder=$(dirname -- "$sources") files=(-F "./${sources##*/}")
  else
    fail "$sources is neither a folder nor a .f file"
  fi
  options+=(-I. "-I$PWD" "${files[@]}")
  [[ ! -f $folder/verilator.f ]] || options+=(-F verilator.f)
}

# split_words ARRAY TEXT: minds quotes, as a shell would, and expands nothing.
split_words() { mapfile -d '' "$1" < <(xargs --no-run-if-empty printf '%s\0' <<<"$2"); }

# need_header HEADER DEBIAN_PACKAGE
need_header() {
  "${compile[@]}" -x c++ -E - <<<"#include <$1>" >/dev/null ||
    fail "Verilator's waves need $1, which ${compiler[0]} cannot include. Debian has it in $2"
}

is_gcc() { [[ $("${compiler[@]}" --version) == *'Free Software'* ]]; }

find_tools() {
  local version flags
  verilator=${VERILATOR:-verilator_bin}
  version=$("$verilator" --version 2>/dev/null) ||
    fail "cannot run $verilator. Install Verilator 5 (Debian's verilator), or name it in VERILATOR"
  [[ $version != 'Verilator '[34].* ]] || fail "needs Verilator 5, and this is $version"
  verilator=$(realpath --no-symlinks "$(command -v "$verilator")")
  verilator_include=$("$verilator" --getenv VERILATOR_ROOT)/include

  compiler=("${CXX:-g++}")
  command -v "${compiler[0]}" >/dev/null || split_words compiler "${compiler[0]}"
  "${compiler[@]}" -std=c++20 -x c++ -E /dev/null &>/dev/null ||
    fail "cannot run ${compiler[*]} -std=c++20. Install a C++ compiler (Debian's g++), or name one in CXX"
  split_words flags "${CXXFLAGS:-}"
  compile=("${compiler[@]}" "${flags[@]}" -std=c++20 -w -fPIC -fvisibility=hidden
    "-I$harness" "-I$verilator_include" "-I$verilator_include/vltstd")

  split_words link_flags "${LDFLAGS:-}"
  need_header zlib.h zlib1g-dev
  link_flags+=(-lz -pthread)
  # Older versions bring their own.
  if grep -qs -e -llz4 "$verilator_include/verilated.mk"; then
    need_header lz4.h liblz4-dev
    link_flags+=(-llz4)
  fi
}

# So no slip of -o costs a source or a config, and a bad place is known before the work.
claim_output() {
  [[ ! -e $output ]] || [[ -f $output && ! -s $output ]] ||
    { [[ -f $output ]] && cmp --silent --bytes=4 -- "$output" <(printf '\177ELF'); } ||
    fail "-o would replace $output, which is not a library; choose another name"
  local place
  place=$(dirname -- "$output")
  { mkdir -p -- "$place" && draft=$(mktemp --tmpdir="$place" .build-rtl.XXXXXX); } ||
    fail "cannot write $output"
}

has_port() { grep -q "&$1," "$work/Vfast.h"; }

verilate() {
  local verilate=(env --chdir="$folder" "$verilator" --cc -O3 --assert --no-timing -Wno-fatal -Wno-lint
    --timescale 1ns/1ns --top-module "$top" --Mdir "$work" "${options[@]}")
  "${verilate[@]}" --prefix Vfast || fail "Verilator cannot compile $top in $folder"

  local port missing=() clock_and_reset=(clk_i rst_ni)
  has_port clk_i || ! has_port aclk || clock_and_reset=(aclk aresetn)
  for port in "${clock_and_reset[@]}" m_axi_{ar,aw}{valid,ready,addr,len,size,burst} \
    m_axi_r{valid,ready,data,resp,last} m_axi_w{valid,ready,data,strb,last} m_axi_b{valid,ready,resp} \
    s_axi_{ar,aw}{valid,ready,addr} s_axi_{r,w}{valid,ready,data} s_axi_b{valid,ready}; do
    has_port "$port" || missing+=("$port")
  done
  ((${#missing[@]} == 0)) || fail "$top lacks these ports: ${missing[*]}"

  "${verilate[@]}" --prefix Vtraced --trace-fst --trace-structs --trace-max-width 4096
}

# Few compilations, since each pays for Verilator's headers. Only fast.cc needs optimising.
gather_units() {
  local file part
  echo '#include "sign_extension.hpp"' >"$work/fast.cc"
  for file in "$work"/*.cpp; do
    case ${file##*/} in *__Slow.cpp | Vtraced*) part=slow ;; *) part=fast ;; esac
    # Newer versions object to two models in one unit, for the sake of precompiled headers.
    printf '#undef VL_PCH_INCLUDED\n#include "%s"\n' "${file##*/}" >>"$work/$part.cc"
  done
  echo '#include "harness.cpp"' >>"$work/fast.cc"
  # The parts of Verilator's run-time code that only some designs need, such as that for coverage.
  grep -owE '^\s+verilated_\w+' "$work/Vtraced_classes.mk" | while read -r file; do
    grep -q "<$file.cpp>" "$harness/runtime.cpp" || echo "#include <$file.cpp>"
  done >>"$work/slow.cc"
}

compile_slow_parts() {
  "${compile[@]}" -O0 -c "$work/slow.cc" -o "$work/slow.o" &&
    { [[ -n ${VTAKIT_VERILATED:-} ]] || "${compile[@]}" -O1 -c "$harness/runtime.cpp" -o "$runtime"; }
}

# compile_fast_part [OPTION...]
compile_fast_part() {
  # Verilator clears its wide temporaries in every cycle, which the library's memset does faster
  # than the compiler's, and GCC makes slow string instructions of short loops that clear. Regrouping
  # the logic's expressions only lengthens the lives of their parts.
  local optimise=(-O2 -ftree-vectorize -fno-builtin-memset)
  ! is_gcc || optimise+=(-fno-tree-loop-distribute-patterns -fno-tree-reassoc)
  # The result mostly runs where it is built, and may use that CPU's AVX2.
  if [[ -z $any_cpu && $("${compiler[@]}" -dumpmachine) == x86_64* ]] && grep -qsw avx2 /proc/cpuinfo; then
    optimise+=(-march=x86-64-v3)
  fi
  "${compile[@]}" "${optimise[@]}" "$@" -c "$work/fast.cc" -o "$work/fast.o"
}

# link_library [OPTION...]
link_library() {
  "${compile[@]}" "$@" -shared "$work/fast.o" "$work/slow.o" "$runtime" "${link_flags[@]}" \
    -Wl,--no-undefined -o "$work/library.so" || fail "the library does not link"
}

# A cycle is one long function, most of whose branches are rarely taken. A compiler that knows
# which lays it out straight, and it runs a sixth faster.
train() {
  local settings=("${macros[@]/#ISA=0/ISA=vta}")
  settings=("${settings[@]/#ISA=1/ISA=vtax}")
  local conv=("$VTAKIT_TRAINER" conv --input 1x14x14x64 --filters 64 --kernel 3x3 "${settings[@]/#/--set=}")
  local backend=(--backend "rtl:$work/library.so")
  # vtax also runs programs for vta, which take other paths. Not every config has such programs.
  if [[ " ${settings[*]} " == *' ISA=vtax '* ]] &&
    "${conv[@]}" --set ISA=vta --backend fast --dump "$work/stock" &>/dev/null; then
    "$VTAKIT_TRAINER" exec "$work"/stock/* --set ISA=vtax "${backend[@]}" &>/dev/null ||
      echo "build-rtl: a program for vta does not run on this core, so its profile is incomplete"
  fi
  "${conv[@]}" "${backend[@]}" &>/dev/null ||
    echo "build-rtl: a convolution does not run on this core, so its profile is incomplete"
}

compile_and_link() {
  runtime=${VTAKIT_VERILATED:-$work/runtime.o}
  compile+=("-I$work" "${macros[@]/#/-DVTA_}" "-DVTAKIT_SETTINGS=\"${macros[*]}\""
    "-DVM_COVERAGE=${#coverage[@]}")
  local profiling=() others status=0
  if [[ -n $trains ]] && is_gcc; then profiling=(-fprofile-generate); fi

  compile_slow_parts &
  others=$!
  compile_fast_part "${profiling[@]}" || status=$?
  wait "$others" || status=$?
  ((status == 0)) || fail "the library does not compile; docs/rtl.md says what the ports of $top must be"
  link_library "${profiling[@]}"
  ((${#profiling[@]} > 0)) || return 0

  train
  compile_fast_part -fprofile-use -fprofile-partial-training
  link_library
}

read_arguments "$@"
find_sources
find_tools
work=$(realpath "$(mktemp -d)") draft=''
trap 'rm -rf -- "$work" "$draft"' EXIT
{
  claim_output
  verilate
  gather_units
  compile_and_link
  # The second step is atomic, which one across file systems would not be.
  mv -T -- "$work/library.so" "$draft"
  mv -T -- "$draft" "$output"
} >&2
echo "$output"
