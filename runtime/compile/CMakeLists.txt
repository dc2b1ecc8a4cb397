vtakit_part(compile)
vtakit_optimize(vtakit_compile 2)
target_link_libraries(vtakit_compile PRIVATE vtakit_graph vtakit::isa)
