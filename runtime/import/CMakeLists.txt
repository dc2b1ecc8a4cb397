find_program(FLATC flatc REQUIRED)
find_path(FlatBuffers_INCLUDE_DIR flatbuffers/flatbuffers.h REQUIRED)

set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
add_custom_command(
  OUTPUT ${generated}/schema_generated.h
  COMMAND ${FLATC} --cpp --scoped-enums -o ${generated} src/tflite/schema.fbs
  DEPENDS src/tflite/schema.fbs
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
  VERBATIM)
add_custom_target(vtakit_tflite_header DEPENDS ${generated}/schema_generated.h)
add_dependencies(vtakit_generated vtakit_tflite_header)

# Only the protobuf classes: the library's checker refuses models that are newer than itself.
find_package(Protobuf REQUIRED GLOBAL)
find_path(ONNX_INCLUDE_DIR onnx/onnx_pb.h REQUIRED)
find_library(ONNX_PROTO_LIBRARY onnx_proto REQUIRED)
add_library(vtakit_onnx_proto INTERFACE)
target_compile_definitions(vtakit_onnx_proto INTERFACE ONNX_NAMESPACE=onnx ONNX_ML=1)
target_include_directories(vtakit_onnx_proto SYSTEM INTERFACE ${ONNX_INCLUDE_DIR})
target_link_libraries(vtakit_onnx_proto INTERFACE ${ONNX_PROTO_LIBRARY} protobuf::libprotobuf)

vtakit_part(import)
vtakit_optimize_lightly(vtakit_import)
add_dependencies(vtakit_import vtakit_tflite_header)
target_include_directories(vtakit_import SYSTEM PRIVATE ${generated} ${FlatBuffers_INCLUDE_DIR})
target_link_libraries(vtakit_import PRIVATE vtakit_graph vtakit_onnx_proto)
