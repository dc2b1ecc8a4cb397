# The unit tests under AddressSanitizer and UndefinedBehaviorSanitizer. Only the libraries are
# compiled a second time: the tests' objects and the verilated cores are the usual ones.

set(VTAKIT_SANITIZERS -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)

# vtakit_sanitized_twin(LIBRARY SOURCE...): call it from the library's own directory, whose properties
# of single files then apply.
function(vtakit_sanitized_twin library)
  set(twin ${library}_sanitized)
  add_library(${twin} OBJECT EXCLUDE_FROM_ALL ${ARGN})
  set_target_properties(${twin} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  target_include_directories(${twin} PRIVATE $<TARGET_PROPERTY:${library},INCLUDE_DIRECTORIES>)
  target_compile_definitions(${twin}
    PRIVATE $<TARGET_PROPERTY:${library},COMPILE_DEFINITIONS> _GLIBCXX_ASSERTIONS)
  target_compile_options(${twin}
    PRIVATE $<TARGET_PROPERTY:${library},COMPILE_OPTIONS> ${VTAKIT_SANITIZERS} -w -g1 -O1)
  add_dependencies(${twin} vtakit_generated)
  set_property(GLOBAL APPEND PROPERTY VTAKIT_SANITIZED_OBJECTS $<TARGET_OBJECTS:${twin}>)
endfunction()

add_custom_target(vtakit_sanitized_tests)

# The twins come first, so that the linker takes their copy of everything.
function(vtakit_sanitized_tests tests)
  get_property(twins GLOBAL PROPERTY VTAKIT_SANITIZED_OBJECTS)
  get_property(needs GLOBAL PROPERTY VTAKIT_SANITIZED_NEEDS)
  add_executable(${tests}_sanitized EXCLUDE_FROM_ALL ${twins} $<TARGET_OBJECTS:${tests}>)
  target_link_libraries(${tests}_sanitized PRIVATE $<TARGET_PROPERTY:${tests},LINK_LIBRARIES> ${needs})
  # Beside the RTL, which is sought where the code that loads it lies.
  set_target_properties(${tests}_sanitized PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  target_link_options(${tests}_sanitized PRIVATE ${VTAKIT_SANITIZERS})
  add_dependencies(${tests}_sanitized ${tests})
  add_dependencies(vtakit_sanitized_tests ${tests}_sanitized)
endfunction()
