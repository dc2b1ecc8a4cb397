find_package(GTest REQUIRED)
find_library(FlatBuffers_LIBRARY flatbuffers REQUIRED)
include(GoogleTest)

# Test code is large and runs briefly.
add_compile_options(-O1)

set(timeout 240)
if(CMAKE_CROSSCOMPILING)
  set(timeout 3600)
endif()

file(GLOB sources CONFIGURE_DEPENDS support/*.cpp)
list(FILTER sources EXCLUDE REGEX "/mock_driver.cpp$")
add_library(vtakit_test_support STATIC ${sources})
target_include_directories(vtakit_test_support PUBLIC . $<TARGET_PROPERTY:vtakit_runtime,INCLUDE_DIRECTORIES>)
target_include_directories(vtakit_test_support SYSTEM PRIVATE ${FlatBuffers_INCLUDE_DIR})
target_compile_definitions(vtakit_test_support PRIVATE VTAKIT_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(vtakit_test_support
  PUBLIC vtakit::estimate vtakit::hw vtakit::runtime fmt::fmt GTest::gmock nlohmann_json::nlohmann_json
  PRIVATE ${FlatBuffers_LIBRARY} vtakit_onnx_proto)

function(vtakit_mock name is_pynq macro)
  add_library(${name} SHARED support/mock_driver.cpp)
  target_compile_definitions(${name} PRIVATE VTAKIT_MOCK_PYNQ=${is_pynq})
  target_link_libraries(${name} PRIVATE vtakit::sim)
  add_dependencies(vtakit_test_support ${name})
  target_compile_definitions(vtakit_test_support PUBLIC ${macro}="$<TARGET_FILE:${name}>")
endfunction()
vtakit_mock(vtakit_mock_driver false VTAKIT_MOCK_DRIVER)
vtakit_mock(vtakit_mock_pynq true VTAKIT_MOCK_PYNQ_DRIVER)

function(vtakit_tests folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*_test.cpp)
  add_executable(vtakit_${folder}_tests ${sources})
  target_link_libraries(vtakit_${folder}_tests PRIVATE vtakit_test_support GTest::gtest_main)
  set_target_properties(vtakit_${folder}_tests PROPERTIES UNITY_BUILD_BATCH_SIZE 8)
  gtest_discover_tests(vtakit_${folder}_tests NO_PRETTY_VALUES DISCOVERY_MODE PRE_TEST
                       PROPERTIES TIMEOUT ${timeout})
endfunction()

vtakit_tests(isa)

vtakit_tests(sim)
target_include_directories(vtakit_sim_tests PRIVATE ${PROJECT_SOURCE_DIR}/sim/src)
target_link_libraries(vtakit_sim_tests PRIVATE vtakit::tlm)

# With both cores' default, these are the configs of tests/hw/built_configs.hpp.
vtakit_rtl_library(vtakit_rtl_batch2 --set LOG_BATCH=1)
vtakit_rtl_library(vtakit_rtl_block32 --set LOG_BLOCK=5 --set LOG_BUS_WIDTH=7)
vtakit_rtl_library(vtakit_rtl_deep_uop
  --set LOG_BLOCK=3 --set LOG_UOP_BUFF_SIZE=18 --set LOG_INP_BUFF_SIZE=9 --set LOG_WGT_BUFF_SIZE=11
  --set LOG_ACC_BUFF_SIZE=11 --set LOG_BUS_WIDTH=5)
vtakit_rtl_library(vtakit_rtl_narrow
  --set LOG_BLOCK=1 --set LOG_UOP_BUFF_SIZE=9 --set LOG_INP_BUFF_SIZE=10 --set LOG_WGT_BUFF_SIZE=7
  --set LOG_ACC_BUFF_SIZE=11 --set LOG_BUS_WIDTH=9 --set MAX_BURST=5)
vtakit_rtl_library(vtakit_rtl_vtax_narrow
  --set ISA=vtax --set LOG_BATCH=1 --set LOG_BLOCK=1 --set LOG_UOP_BUFF_SIZE=9 --set LOG_INP_BUFF_SIZE=10
  --set LOG_WGT_BUFF_SIZE=7 --set LOG_ACC_BUFF_SIZE=11 --set LOG_BUS_WIDTH=9 --set MAX_BURST=5)
vtakit_rtl_library(vtakit_rtl_vtax_deep
  --set ISA=vtax --set LOG_BLOCK=2 --set LOG_UOP_BUFF_SIZE=18 --set LOG_INP_BUFF_SIZE=18
  --set LOG_WGT_BUFF_SIZE=20 --set LOG_ACC_BUFF_SIZE=20 --set LOG_BUS_WIDTH=5)
set(unobserved_rtl ${VTAKIT_RTL_DIR}/libunobserved.so)
# The core within its Verilog wrapper, which has no observation port.
vtakit_rtl_library(vtakit_rtl_unobserved
  ${PROJECT_SOURCE_DIR}/hw/rtl vta_top --no-observe -o ${unobserved_rtl})
set(toy_rtl ${VTAKIT_RTL_DIR}/libtoy.so)
vtakit_rtl_library(vtakit_rtl_toy ${CMAKE_CURRENT_SOURCE_DIR}/hw/toy_core toy_core -o ${toy_rtl}
  DEPENDS hw/toy_core/toy_core.v)
add_custom_target(vtakit_test_rtl)
add_dependencies(vtakit_test_rtl vtakit_rtl vtakit_rtl_batch2 vtakit_rtl_block32 vtakit_rtl_deep_uop
                 vtakit_rtl_narrow vtakit_rtl_vtax_narrow vtakit_rtl_vtax_deep vtakit_rtl_toy
                 vtakit_rtl_unobserved)
target_compile_definitions(vtakit_test_support
  PUBLIC VTAKIT_UNOBSERVED_RTL="${unobserved_rtl}" VTAKIT_TOY_RTL="${toy_rtl}")

vtakit_tests(hw)
target_include_directories(vtakit_hw_tests PRIVATE ${PROJECT_SOURCE_DIR}/hw/src ${PROJECT_SOURCE_DIR}/hw/harness)
target_compile_definitions(vtakit_hw_tests
  PRIVATE VTAKIT_VERILATOR="${VERILATOR}" VTAKIT_VERILATOR_ROOT="${VERILATOR_ROOT}")
add_dependencies(vtakit_hw_tests vtakit_test_rtl vtakit_harness)

vtakit_tests(runtime)
target_link_libraries(vtakit_runtime_tests PRIVATE hwy::hwy)

add_subdirectory(${PROJECT_SOURCE_DIR}/examples examples)

# It knows nothing of vtakit. The second copy is linked against another driver, as TVM is against FSIM.
add_executable(vtakit_driver_client apps/driver_client.c)
target_link_libraries(vtakit_driver_client PRIVATE vtakit::driver)
add_executable(vtakit_preloaded_client apps/driver_client.c)
target_link_libraries(vtakit_preloaded_client PRIVATE vtakit_mock_driver)
add_executable(vtakit_counters_client apps/driver_counters_client.c)
target_link_libraries(vtakit_counters_client PRIVATE vtakit::driver)
set_target_properties(vtakit_counters_client PROPERTIES ENABLE_EXPORTS ON)

vtakit_tests(apps)
add_dependencies(vtakit_apps_tests vtakit_cli vtakit_bench vtakit_test_rtl vtakit_driver_client
                 vtakit_preloaded_client vtakit_counters_client offload_convolution classify_digit platform)
vtakit_runnable(cli vtakit_cli)
vtakit_runnable(bench vtakit_bench)
target_compile_definitions(vtakit_apps_tests PRIVATE
  VTAKIT_CLI="${cli}"
  VTAKIT_BENCH="${bench}"
  VTAKIT_DRIVER="$<TARGET_FILE:vtakit_driver>"
  VTAKIT_DRIVER_CLIENT="$<TARGET_FILE:vtakit_driver_client>"
  VTAKIT_PRELOADED_CLIENT="$<TARGET_FILE:vtakit_preloaded_client>"
  VTAKIT_COUNTERS_CLIENT="$<TARGET_FILE:vtakit_counters_client>"
  VTAKIT_EXAMPLES="$<TARGET_FILE_DIR:platform>")

foreach(folder isa sim hw runtime)
  vtakit_sanitized_tests(vtakit_${folder}_tests)
endforeach()

find_package(CLI11 REQUIRED)
function(vtakit_tool name source)
  add_executable(${name} bench/${source})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  target_link_libraries(${name} PRIVATE vtakit::hw CLI11::CLI11 fmt::fmt ${ARGN})
  add_dependencies(${name} vtakit_rtl)
endfunction()

vtakit_tool(vtakit_bench backends.cpp)
vtakit_tool(vtakit_calibrate calibrate.cpp vtakit_test_support)
vtakit_tool(vtakit_soak soak.cpp vtakit_test_support)
vtakit_tool(vtakit_board_fit board_fit.cpp nlohmann_json::nlohmann_json)
