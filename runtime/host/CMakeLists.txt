find_package(hwy REQUIRED GLOBAL)

vtakit_part(host)
target_link_libraries(vtakit_host PRIVATE vtakit_graph hwy::hwy)
# Its loops are unrolled by hand, and -O3 would only multiply them. An option of its own also keeps it
# out of the unity build, in which Highway could not include it again. With the sanitizers' checks in
# every unrolled copy, -O2 would take minutes.
set_source_files_properties(src/float/kernels.cpp PROPERTIES COMPILE_OPTIONS
  $<IF:$<STREQUAL:$<TARGET_PROPERTY:NAME>,vtakit_host_sanitized>,-Og,-O2>)
