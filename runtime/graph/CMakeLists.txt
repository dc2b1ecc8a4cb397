find_path(Gemmlowp_INCLUDE_DIR gemmlowp/fixedpoint/fixedpoint.h REQUIRED)

vtakit_part(graph)
target_include_directories(vtakit_graph SYSTEM PUBLIC ${Gemmlowp_INCLUDE_DIR})
target_link_libraries(vtakit_graph PUBLIC vtakit_base)
# The other parts of the runtime share its geometry and its arithmetic.
target_include_directories(vtakit_graph INTERFACE src)
