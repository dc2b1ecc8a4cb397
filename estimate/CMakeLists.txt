vtakit_library(estimate)
vtakit_optimize_lightly(vtakit_estimate)
target_link_libraries(vtakit_estimate PUBLIC vtakit::isa PRIVATE nlohmann_json::nlohmann_json)

# The shipped table is compiled in.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS technology.json)
file(READ technology.json technology)
configure_file(src/technology_text.hpp.in technology_text.hpp @ONLY)
target_include_directories(vtakit_estimate PRIVATE ${CMAKE_CURRENT_BINARY_DIR} ${PROJECT_SOURCE_DIR}/base/src)
