find_package(ZLIB REQUIRED GLOBAL)

vtakit_part(base)
vtakit_optimize(vtakit_base 1)
target_link_libraries(vtakit_base PRIVATE nlohmann_json::nlohmann_json ZLIB::ZLIB)
