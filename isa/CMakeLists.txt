vtakit_library(isa PARTS base)
target_link_libraries(vtakit_isa PRIVATE nlohmann_json::nlohmann_json ZLIB::ZLIB)
