# The developer's build: sanitizers, native tests and compile_commands.json. Users get binding.gyp's.
cmake_minimum_required(VERSION 3.20)
project(eforest CXX)

option(EFOREST_SANITIZE "Build with ASan and UBSan" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
add_compile_options(-Wall -Wextra -ffp-contract=off -fno-trapping-math)
if(EFOREST_SANITIZE)
  add_compile_options(-O1 -g1 -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=address,undefined)
endif()

file(STRINGS native/sources.txt CORE_SOURCES)
add_library(core OBJECT ${CORE_SOURCES})
target_include_directories(core PUBLIC native)

add_executable(native_test native/test/kernels_test.cpp)
target_link_libraries(native_test PRIVATE core)

# Only cmake-js knows where Node's headers are.
if(CMAKE_JS_VERSION)
  file(GLOB ADDON_SOURCES CONFIGURE_DEPENDS native/addon/*.cpp)
  add_library(eforest SHARED ${ADDON_SOURCES})
  set_target_properties(eforest PROPERTIES PREFIX "" SUFFIX ".node")
  target_include_directories(eforest SYSTEM PRIVATE ${CMAKE_JS_INC})
  target_compile_definitions(eforest PRIVATE
    NAPI_CPP_EXCEPTIONS NODE_ADDON_API_CPP_EXCEPTIONS_ALL NODE_API_SWALLOW_UNTHROWABLE_EXCEPTIONS)
  target_link_libraries(eforest PRIVATE core ${CMAKE_JS_LIB})
endif()
