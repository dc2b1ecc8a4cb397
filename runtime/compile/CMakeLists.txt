vtakit_part(compile)
target_link_libraries(vtakit_compile PRIVATE vtakit_graph vtakit::isa)
