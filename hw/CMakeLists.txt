vtakit_library(hw)
target_include_directories(vtakit_hw PRIVATE harness)
target_link_libraries(vtakit_hw PUBLIC vtakit::isa vtakit::sim PRIVATE spdlog::spdlog ${CMAKE_DL_LIBS})

if(VTAKIT_TOOLS)
  include(harness/Verilate.cmake)
endif()
