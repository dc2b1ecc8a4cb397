find_package(ZLIB REQUIRED GLOBAL)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
vtakit_library(isa ${sources})
target_link_libraries(vtakit_isa PRIVATE nlohmann_json::nlohmann_json ZLIB::ZLIB)
