# What `cmake --install`, CPack and a wheel get.

set(vtakit_binaries vtakit_isa vtakit_estimate vtakit_sim vtakit_hw vtakit_runtime vtakit_driver)

if(SKBUILD)
  set(library_folder vtakit/binaries)
  set(program_folder vtakit/binaries)
else()
  include(GNUInstallDirs)
  set(library_folder ${CMAKE_INSTALL_LIBDIR})
  set(program_folder ${CMAKE_INSTALL_BINDIR})
endif()

# Each finds the others from where it lies, so a tree of them can be unpacked anywhere.
file(RELATIVE_PATH to_libraries /${program_folder} /${library_folder})
set_target_properties(${vtakit_binaries} PROPERTIES INSTALL_RPATH "$ORIGIN")
set_target_properties(vtakit_cli PROPERTIES INSTALL_RPATH "$ORIGIN/${to_libraries}")
install(TARGETS ${vtakit_binaries} vtakit_cli EXPORT vtakit
  LIBRARY DESTINATION ${library_folder}
  RUNTIME DESTINATION ${program_folder}
  INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY ${VTAKIT_RTL_DIR}/packaged/ DESTINATION ${library_folder}/vtakit-rtl)
install(DIRECTORY hw/rtl DESTINATION ${library_folder}/vtakit-hw)
install(FILES hw/harness/build_library.sh hw/harness/harness.cpp hw/harness/rtl_abi.hpp hw/harness/runtime.cpp
              hw/harness/sign_extension.hpp
  DESTINATION ${library_folder}/vtakit-hw/harness)

if(SKBUILD)
  set_target_properties(vtakit_python PROPERTIES INSTALL_RPATH "$ORIGIN/binaries")
  install(TARGETS vtakit_python LIBRARY DESTINATION vtakit)
  return()
endif()

get_property(header_folders GLOBAL PROPERTY VTAKIT_HEADER_FOLDERS)
install(DIRECTORY ${header_folders} apps/driver/include/ TYPE INCLUDE)
install(FILES README.md CHANGELOG.md CONTRIBUTING.md TYPE DOC)
install(DIRECTORY docs examples TYPE DOC USE_SOURCE_PERMISSIONS
  REGEX "/(\\.[^/]*|__pycache__|build)$" EXCLUDE)

include(CMakePackageConfigHelpers)
set(package_folder ${library_folder}/cmake/vtakit)
write_basic_package_version_file(vtakitConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(EXPORT vtakit NAMESPACE vtakit:: FILE vtakitTargets.cmake DESTINATION ${package_folder})
install(FILES cmake/vtakitConfig.cmake cmake/FindSystemC.cmake ${PROJECT_BINARY_DIR}/vtakitConfigVersion.cmake
  DESTINATION ${package_folder})

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB TGZ)
  set(CPACK_PACKAGE_CONTACT vtakit)
  set(CPACK_PACKAGE_DESCRIPTION "Runs int8 networks and VTA programs, counts their cycles, and checks them against RTL.")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_VERBATIM_VARIABLES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION electronics)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS "g++, libsystemc-dev, verilator, zlib1g-dev")
  include(CPack)
endif()
