set(parts graph host import compile)
foreach(part ${parts})
  add_subdirectory(${part})
endforeach()

vtakit_library(runtime PARTS ${parts})
vtakit_optimize_lightly(vtakit_runtime)
target_link_libraries(vtakit_runtime
  PUBLIC vtakit::isa vtakit::sim
  PRIVATE hwy::hwy vtakit_onnx_proto)
