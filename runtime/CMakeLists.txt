find_package(hwy REQUIRED GLOBAL)
find_program(FLATC flatc REQUIRED)
find_path(FlatBuffers_INCLUDE_DIR flatbuffers/flatbuffers.h REQUIRED)

set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
add_custom_command(
  OUTPUT ${generated}/schema_generated.h
  COMMAND ${FLATC} --cpp --scoped-enums -o ${generated} src/import/tflite/schema.fbs
  DEPENDS src/import/tflite/schema.fbs
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
  VERBATIM)
add_custom_target(vtakit_tflite_header DEPENDS ${generated}/schema_generated.h)
add_dependencies(vtakit_generated vtakit_tflite_header)

# Only the protobuf classes: the library's checker refuses models that are newer than itself.
find_package(Protobuf REQUIRED)
find_path(ONNX_INCLUDE_DIR onnx/onnx_pb.h REQUIRED)
find_library(ONNX_PROTO_LIBRARY onnx_proto REQUIRED)
add_library(vtakit_onnx_proto INTERFACE)
target_compile_definitions(vtakit_onnx_proto INTERFACE ONNX_NAMESPACE=onnx ONNX_ML=1)
target_include_directories(vtakit_onnx_proto SYSTEM INTERFACE ${ONNX_INCLUDE_DIR})
target_link_libraries(vtakit_onnx_proto INTERFACE ${ONNX_PROTO_LIBRARY} protobuf::libprotobuf)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
vtakit_library(runtime ${sources})
add_dependencies(vtakit_runtime vtakit_tflite_header)
target_include_directories(vtakit_runtime SYSTEM PRIVATE ${generated} ${FlatBuffers_INCLUDE_DIR})
target_link_libraries(vtakit_runtime
  PUBLIC vtakit::isa vtakit::sim
  PRIVATE hwy::hwy vtakit_onnx_proto)
# Its loops are unrolled by hand, and -O3 would only multiply them. An option of its own also keeps it
# out of the unity build, in which Highway could not include it again.
set_source_files_properties(src/host/float/kernels.cpp PROPERTIES COMPILE_OPTIONS -O2)
