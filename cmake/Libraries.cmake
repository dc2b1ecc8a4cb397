# Each source folder is a target that sees its own headers and those of what it links, and no others.
# What it offers to users is in include/, and the rest in src/.

function(vtakit_folder target kind)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
  add_library(${target} ${kind} ${sources})
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_include_directories(${target}
    PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
    PRIVATE src)
  set_property(GLOBAL APPEND PROPERTY VTAKIT_HEADER_FOLDERS ${CMAKE_CURRENT_SOURCE_DIR}/include/)
  # Its functions would otherwise never be inlined, and call each other through a table.
  target_compile_options(${target} PRIVATE -fno-semantic-interposition)
  target_link_libraries(${target} PRIVATE fmt::fmt)
  if(VTAKIT_TESTS)
    vtakit_sanitized_twin(${target} ${sources})
  endif()
endfunction()

# A folder whose code ships within another one's library.
function(vtakit_part name)
  vtakit_folder(vtakit_${name} OBJECT)
endfunction()

# vtakit_library(NAME [PARTS PART...]): it is shared, so that its users need none of its own
# dependencies' headers or CMake packages.
function(vtakit_library name)
  cmake_parse_arguments(PARSE_ARGV 1 with "" "" PARTS)
  set(library vtakit_${name})
  vtakit_folder(${library} SHARED)
  add_library(vtakit::${name} ALIAS ${library})
  set_target_properties(${library} PROPERTIES
    EXPORT_NAME ${name}
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  foreach(part IN LISTS with_PARTS)
    get_target_property(folder vtakit_${part} SOURCE_DIR)
    target_sources(${library} PRIVATE $<TARGET_OBJECTS:vtakit_${part}>)
    target_include_directories(${library} PUBLIC $<BUILD_INTERFACE:${folder}/include> PRIVATE ${folder}/src)
  endforeach()
  set_property(GLOBAL APPEND PROPERTY VTAKIT_SANITIZED_NEEDS $<TARGET_PROPERTY:${library},LINK_LIBRARIES>)
endfunction()

# For code that gains nothing from -O3 but a longer first build.
function(vtakit_optimize_lightly target)
  target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O1>)
endfunction()

# Sets VARIABLE to a file that starts a program of this build: in a cross build, through the emulator.
function(vtakit_runnable variable target)
  set(file $<TARGET_FILE:${target}>)
  if(CMAKE_CROSSCOMPILING)
    set(launcher ${PROJECT_BINARY_DIR}/emulated/$<TARGET_FILE_NAME:${target}>)
    list(JOIN CMAKE_CROSSCOMPILING_EMULATOR "' '" emulator)
    file(GENERATE OUTPUT ${launcher} CONTENT "#!/bin/sh\nexec '${emulator}' '${file}' \"$@\"\n"
         FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
    set(file ${launcher})
  endif()
  set(${variable} ${file} PARENT_SCOPE)
endfunction()
