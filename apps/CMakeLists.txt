find_package(CLI11 REQUIRED)
find_library(LibEdit_LIBRARY edit REQUIRED)
find_path(LibEdit_INCLUDE_DIR histedit.h REQUIRED)

# Fronts spend their time in the libraries.
add_compile_options(-O1)

# The report's page is compiled in, as the text on either side of its data.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS page/page.css page/page.html page/page.js)
file(READ page/page.css page_style)
file(READ page/page.js page_script)
file(READ page/page.html page)
string(CONFIGURE "${page}" page @ONLY)
string(REGEX REPLACE "%DATA%.*" "" page_before_data "${page}")
string(REGEX REPLACE ".*%DATA%" "" page_after_data "${page}")
configure_file(page/page_text.hpp.in page_text.hpp @ONLY)

# What all fronts share. It keeps clear of the runtime, whose protobuf must not enter a process that
# preloads the driver.
file(GLOB sources CONFIGURE_DEPENDS common/*.cpp page/*.cpp)
add_library(vtakit_apps_common STATIC ${sources})
target_include_directories(vtakit_apps_common
  PUBLIC ${CMAKE_CURRENT_SOURCE_DIR}
  PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(vtakit_apps_common PUBLIC vtakit::hw fmt::fmt nlohmann_json::nlohmann_json)

# What the command and the Python package share.
file(GLOB sources CONFIGURE_DEPENDS files/*.cpp report/*.cpp)
add_library(vtakit_apps_models STATIC ${sources})
target_link_libraries(vtakit_apps_models PUBLIC vtakit_apps_common vtakit::estimate vtakit::runtime)

file(GLOB sources CONFIGURE_DEPENDS cli/*.cpp debugger/*.cpp)
add_executable(vtakit_cli ${sources})
set_target_properties(vtakit_cli PROPERTIES
  OUTPUT_NAME vtakit
  EXPORT_NAME cli
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
# With the rest, the file that has CLI11 would keep one core busy long after the others.
set_source_files_properties(cli/main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_compile_definitions(vtakit_cli PRIVATE VTAKIT_VERSION="${PROJECT_VERSION}")
target_include_directories(vtakit_cli SYSTEM PRIVATE ${LibEdit_INCLUDE_DIR})
target_link_libraries(vtakit_cli PRIVATE vtakit_apps_models CLI11::CLI11 spdlog::spdlog ${LibEdit_LIBRARY})

file(GLOB sources CONFIGURE_DEPENDS driver/*.cpp)
add_library(vtakit_driver SHARED ${sources})
add_library(vtakit::driver ALIAS vtakit_driver)
set_target_properties(vtakit_driver PROPERTIES
  EXPORT_NAME driver
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_include_directories(vtakit_driver PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/driver/include>)
target_link_libraries(vtakit_driver PRIVATE vtakit_apps_common)
target_link_options(vtakit_driver PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/driver/exports.map LINKER:-z,nodelete)

if(VTAKIT_PYTHON)
  add_subdirectory(python)
endif()
