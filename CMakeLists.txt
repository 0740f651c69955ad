cmake_minimum_required(VERSION 3.18...3.31)
project(piecework LANGUAGES CXX)

set(PIECEWORK_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)
find_package(Threads REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS native/*.cpp)
nanobind_add_module(_native NOMINSIZE NOSTRIP ${sources})
target_include_directories(_native PRIVATE native)
target_link_libraries(_native PRIVATE Threads::Threads)
target_compile_options(_native PRIVATE -Wall -Wextra)
# On Arm, compilers fuse a multiplication and an addition, which rounds Unigram training's sums differently.
target_compile_options(_native PRIVATE -ffp-contract=off)

if(PIECEWORK_SANITIZE)
  target_compile_options(_native PRIVATE -fsanitize=${PIECEWORK_SANITIZE} -fno-sanitize-recover=all
                                         -fno-omit-frame-pointer -g -O1 -D_GLIBCXX_ASSERTIONS)
  target_link_options(_native PRIVATE -fsanitize=${PIECEWORK_SANITIZE})
endif()

install(TARGETS _native LIBRARY DESTINATION piecework/engine)
