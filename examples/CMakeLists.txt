# A project of its own, which you can copy: cmake -S examples -B out && cmake --build out
cmake_minimum_required(VERSION 3.25)
project(vtakit_examples LANGUAGES CXX)

set(VTAKIT_URL "" CACHE STRING "A git URL from which to build vtakit, in place of an installed one")
set(VTAKIT_TAG main CACHE STRING "The commit to build")

if(VTAKIT_URL)
  include(FetchContent)
  FetchContent_Declare(vtakit GIT_REPOSITORY ${VTAKIT_URL} GIT_TAG ${VTAKIT_TAG})
  FetchContent_MakeAvailable(vtakit)
elseif(NOT TARGET vtakit::runtime)
  find_package(vtakit 0.2 REQUIRED OPTIONAL_COMPONENTS tlm)
endif()

add_executable(offload_convolution convolution.cpp)
target_link_libraries(offload_convolution PRIVATE vtakit::runtime)

add_executable(classify_digit digits/classify.cpp)
target_link_libraries(classify_digit PRIVATE vtakit::runtime)

# It needs SystemC's headers.
if(TARGET vtakit::tlm)
  add_executable(platform platform/main.cpp)
  target_link_libraries(platform PRIVATE vtakit::runtime vtakit::tlm)
endif()
