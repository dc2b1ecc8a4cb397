find_package(ZLIB REQUIRED GLOBAL)

vtakit_part(base)
vtakit_optimize_lightly(vtakit_base)
target_link_libraries(vtakit_base PRIVATE nlohmann_json::nlohmann_json ZLIB::ZLIB)
