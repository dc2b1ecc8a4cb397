vtakit_library(hw)
target_include_directories(vtakit_hw PRIVATE harness)
target_link_libraries(vtakit_hw PUBLIC vtakit::isa vtakit::sim PRIVATE spdlog::spdlog ${CMAKE_DL_LIBS})

# The library seeks the RTL's sources beside itself.
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_BINARY_DIR}/vtakit-hw SYMBOLIC)

if(VTAKIT_TOOLS)
  include(harness/Verilate.cmake)
endif()
