# Only these two files may use the wider instruction sets; the CPU is asked before they are called.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set_source_files_properties(src/kernels/avx2.cpp PROPERTIES COMPILE_OPTIONS -mavx2)
  set_source_files_properties(src/kernels/avx512_vnni.cpp PROPERTIES
    COMPILE_OPTIONS "-mavx512f;-mavx512vnni")
else()
  set_source_files_properties(src/kernels/avx2.cpp src/kernels/avx512_vnni.cpp PROPERTIES HEADER_FILE_ONLY ON)
endif()

vtakit_library(sim)
target_link_libraries(vtakit_sim
  PUBLIC vtakit::isa
  PRIVATE SystemC::systemc ${CMAKE_DL_LIBS})

# For platforms that hold vtakit/sim/accelerator.hpp's module, and so use SystemC themselves.
add_library(vtakit_tlm INTERFACE)
add_library(vtakit::tlm ALIAS vtakit_tlm)
target_link_libraries(vtakit_tlm INTERFACE vtakit::sim SystemC::systemc)
