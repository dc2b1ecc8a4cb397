cmake_minimum_required(VERSION 3.25)
project(vtakit VERSION 0.2.0 LANGUAGES C CXX
        DESCRIPTION "The VTA tensor accelerator: runtime, SystemC model, RTL and tools")

option(VTAKIT_WERROR "Treat compiler warnings as errors" OFF)
option(VTAKIT_TOOLS "Build the command, the driver library and the RTL" ${PROJECT_IS_TOP_LEVEL})
option(VTAKIT_TESTS "Build the tests, the examples and the benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(VTAKIT_PYTHON "Build the Python package; needs nanobind" OFF)
option(VTAKIT_UNITY "Compile several files at a time, which halves a first build" ON)
option(VTAKIT_FUZZ "Build for libFuzzer; needs Clang" OFF)

if(NOT CMAKE_BUILD_TYPE)
  # Within another project this reaches only vtakit, whose simulators are of no use unoptimised.
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_COMPILE_WARNING_AS_ERROR ${VTAKIT_WERROR})
set(CMAKE_UNITY_BUILD ${VTAKIT_UNITY})
set(CMAKE_UNITY_BUILD_BATCH_SIZE 32)
# Contracting a * b + c would change how scales round.
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion
                    -Wno-missing-field-initializers -ffp-contract=off)
# A switch that lacks a case is how a forgotten memory type or operator is found.
add_compile_options(-Werror=switch)
# g++ takes a file within a unity build for a header.
add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>)
# g++ would collect its garbage several times in each batch, and free little.
add_compile_options($<$<AND:$<COMPILE_LANG_AND_ID:CXX,GNU>,$<BOOL:${VTAKIT_UNITY}>>:--param=ggc-min-heapsize=786432>)

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(spdlog REQUIRED)
find_package(SystemC REQUIRED GLOBAL)

include(Sanitizers)
if(VTAKIT_FUZZ)
  add_compile_options(${VTAKIT_SANITIZERS} -fsanitize=fuzzer-no-link -D_GLIBCXX_ASSERTIONS -w -g1 -O1)
  add_link_options(${VTAKIT_SANITIZERS})
endif()
include(Libraries)

# The headers that clang-tidy needs before anything is compiled.
add_custom_target(vtakit_generated)

add_subdirectory(base)
add_subdirectory(isa)
add_subdirectory(estimate)
add_subdirectory(sim)
add_subdirectory(hw)
add_subdirectory(runtime)
if(VTAKIT_TOOLS)
  add_subdirectory(apps)
  include(Packages)
endif()

if(VTAKIT_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(VTAKIT_TESTS OR VTAKIT_FUZZ)
  add_subdirectory(tests/fuzz)
endif()
