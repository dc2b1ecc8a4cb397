# Builds RTL into libraries for the rtl back end.

find_program(VERILATOR verilator_bin REQUIRED)
cmake_path(GET VERILATOR PARENT_PATH verilator_folder)
find_path(VERILATOR_ROOT include/verilated.h HINTS ${verilator_folder}/../share/verilator
          NO_CMAKE_FIND_ROOT_PATH REQUIRED)

set(VTAKIT_RTL_DIR ${PROJECT_BINARY_DIR}/vtakit-rtl CACHE INTERNAL "")

# What it takes to make a library of RTL: Verilator's run-time code, built once, and a script.
set(verilator_include ${VERILATOR_ROOT}/include)
add_library(vtakit_verilated STATIC EXCLUDE_FROM_ALL harness/runtime.cpp)
target_include_directories(vtakit_verilated SYSTEM PUBLIC ${verilator_include} ${verilator_include}/vltstd)
target_compile_options(vtakit_verilated PRIVATE -w -O1 -fvisibility=hidden)

add_executable(vtakit_rtl_settings EXCLUDE_FROM_ALL harness/settings.cpp)
target_link_libraries(vtakit_rtl_settings PRIVATE vtakit::hw fmt::fmt)

if(CMAKE_CROSSCOMPILING)
  set(sysroot_flag "\"--sysroot=${CMAKE_SYSROOT}\"")
endif()
vtakit_runnable(settings_program vtakit_rtl_settings)
configure_file(harness/verilate.in verilate.in @ONLY)
file(GENERATE OUTPUT verilate INPUT ${CMAKE_CURRENT_BINARY_DIR}/verilate.in USE_SOURCE_PERMISSIONS)

# Libraries that users built for other configs must not outlive the sources that they came from.
file(GLOB rtl_sources CONFIGURE_DEPENDS rtl/*)
add_custom_command(
  OUTPUT ${VTAKIT_RTL_DIR}/current
  COMMAND ${CMAKE_COMMAND} -E rm -rf ${VTAKIT_RTL_DIR}
  COMMAND ${CMAKE_COMMAND} -E make_directory ${VTAKIT_RTL_DIR}
  COMMAND ${CMAKE_COMMAND} -E touch ${VTAKIT_RTL_DIR}/current
  DEPENDS ${rtl_sources} harness/build_library.sh harness/harness.cpp harness/rtl_abi.hpp
          harness/runtime.cpp harness/sign_extension.hpp
  COMMENT "Removing libraries of older RTL"
  VERBATIM)
add_custom_target(vtakit_rtl_tools DEPENDS ${VTAKIT_RTL_DIR}/current)
add_dependencies(vtakit_rtl_tools vtakit_verilated vtakit_rtl_settings)

# vtakit_rtl_library(TARGET [ARGUMENT...] [TRAINED] [DEPENDS FILE...]): arguments as for
# `vtakit build-rtl`. A TRAINED library is faster, but waits for the command and is compiled twice.
function(vtakit_rtl_library target)
  cmake_parse_arguments(PARSE_ARGV 1 rtl TRAINED "" DEPENDS)
  if(CMAKE_CROSSCOMPILING OR NOT rtl_TRAINED)
    set(trainer "")
  else()
    set(trainer $<TARGET_FILE:vtakit_cli>)
  endif()
  add_custom_command(
    OUTPUT ${VTAKIT_RTL_DIR}/${target}.built
    COMMAND ${CMAKE_COMMAND} -E env VTAKIT_TRAINER=${trainer}
            ${PROJECT_BINARY_DIR}/hw/verilate ${rtl_UNPARSED_ARGUMENTS}
    COMMAND ${CMAKE_COMMAND} -E touch ${VTAKIT_RTL_DIR}/${target}.built
    DEPENDS ${VTAKIT_RTL_DIR}/current ${rtl_DEPENDS}
    COMMENT "Verilating ${target}"
    VERBATIM)
  add_custom_target(${target} DEPENDS ${VTAKIT_RTL_DIR}/${target}.built)
  add_dependencies(${target} vtakit_rtl_tools)
endfunction()

vtakit_rtl_library(vtakit_rtl_vta TRAINED)
vtakit_rtl_library(vtakit_rtl_vtax --set ISA=vtax TRAINED)
add_custom_target(vtakit_rtl)
add_dependencies(vtakit_rtl vtakit_rtl_vta vtakit_rtl_vtax)
# The same for installing, and so for other machines.
vtakit_rtl_library(vtakit_packaged_vta --any-cpu -o ${VTAKIT_RTL_DIR}/packaged/)
vtakit_rtl_library(vtakit_packaged_vtax --set ISA=vtax --any-cpu -o ${VTAKIT_RTL_DIR}/packaged/)
add_custom_target(vtakit_packaged_rtl)
add_dependencies(vtakit_packaged_rtl vtakit_packaged_vta vtakit_packaged_vtax)
add_custom_target(vtakit_default_rtl ALL)
add_dependencies(vtakit_default_rtl vtakit_packaged_rtl)

# The script compiles the harness without warnings. This does so with them, and for clang-tidy.
set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
set(verilate ${CMAKE_COMMAND} -E env VERILATOR_ROOT=${VERILATOR_ROOT} ${VERILATOR} --cc
    --top-module vta_core --Mdir ${generated} +define+VTA_OBSERVE -F ${CMAKE_CURRENT_SOURCE_DIR}/rtl/vta_core.f)
add_custom_command(
  OUTPUT ${generated}/Vfast.h ${generated}/Vtraced.h
  COMMAND ${verilate} --prefix Vfast
  COMMAND ${verilate} --prefix Vtraced --trace-fst
  DEPENDS ${rtl_sources}
  VERBATIM)
add_custom_target(vtakit_rtl_header DEPENDS ${generated}/Vfast.h)
add_dependencies(vtakit_generated vtakit_rtl_header)
add_library(vtakit_harness OBJECT EXCLUDE_FROM_ALL harness/harness.cpp)
add_dependencies(vtakit_harness vtakit_rtl_header)
target_include_directories(vtakit_harness SYSTEM PRIVATE ${generated} ${verilator_include} ${verilator_include}/vltstd)
target_compile_definitions(vtakit_harness
  PRIVATE VTA_ISA=1 VTA_LOG_BATCH=0 VTA_LOG_BLOCK=4 VTA_LOG_BUS_WIDTH=6 VTAKIT_SETTINGS="")
