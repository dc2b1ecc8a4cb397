find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

file(GLOB native CONFIGURE_DEPENDS native/*.cpp)
# With nanobind's own code in a package of its own, one build serves every Python from 3.11 on.
nanobind_add_module(vtakit_python
  BACKEND_MODULE nanobind_backend STABLE_ABI_VERSION 3.11 NB_SUPPRESS_WARNINGS ${native})
target_compile_definitions(vtakit_python PRIVATE VTAKIT_VERSION="${PROJECT_VERSION}")
target_link_libraries(vtakit_python PRIVATE vtakit_apps_models)
add_dependencies(vtakit_python vtakit_cli vtakit_driver)

# With PYTHONPATH at build/python, the package works from its sources.
set(package ${PROJECT_BINARY_DIR}/python/vtakit)
set_target_properties(vtakit_python PROPERTIES OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY ${package})
file(MAKE_DIRECTORY ${package})
# Python would prefer a module that was once built here for its version alone.
file(REMOVE ${package}/_native.${Python_SOABI}.so)
file(CREATE_LINK ${PROJECT_BINARY_DIR} ${package}/binaries SYMBOLIC)
file(GLOB sources RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/vtakit CONFIGURE_DEPENDS vtakit/*.py* vtakit/py.typed)
foreach(source ${sources} sweeps)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/vtakit/${source} ${package}/${source} SYMBOLIC)
endforeach()
