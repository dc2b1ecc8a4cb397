include(${CMAKE_CURRENT_LIST_DIR}/vtakitTargets.cmake)

# Only the component tlm needs anything of SystemC's to compile.
if(tlm IN_LIST vtakit_FIND_COMPONENTS AND NOT TARGET vtakit::tlm)
  list(PREPEND CMAKE_MODULE_PATH ${CMAKE_CURRENT_LIST_DIR})
  find_package(SystemC MODULE QUIET)
  list(POP_FRONT CMAKE_MODULE_PATH)
  if(SystemC_FOUND)
    add_library(vtakit::tlm INTERFACE IMPORTED)
    target_link_libraries(vtakit::tlm INTERFACE vtakit::sim SystemC::systemc)
  endif()
endif()

foreach(component IN LISTS vtakit_FIND_COMPONENTS)
  if(TARGET vtakit::${component})
    set(vtakit_${component}_FOUND TRUE)
  elseif(vtakit_FIND_REQUIRED_${component})
    set(vtakit_FOUND FALSE)
    set(vtakit_NOT_FOUND_MESSAGE "The component ${component} is missing. The components are isa, sim, hw, "
                                 "estimate, runtime, driver and, with SystemC's headers (libsystemc-dev), tlm.")
    list(JOIN vtakit_NOT_FOUND_MESSAGE "" vtakit_NOT_FOUND_MESSAGE)
  endif()
endforeach()
