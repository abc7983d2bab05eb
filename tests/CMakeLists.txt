find_package(doctest QUIET)
if(NOT doctest_FOUND)
  message(STATUS "doctest is not installed: the tests are left out")
  return()
endif()

# The code under test is optimised; optimising the assertions too only slows the build.
add_compile_options(-O0)

file(GLOB support CONFIGURE_DEPENDS support/*.cc)
add_library(test_support OBJECT EXCLUDE_FROM_ALL ${support})
target_include_directories(test_support PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_definitions(test_support PUBLIC DOCTEST_CONFIG_SUPER_FAST_ASSERTS)
target_link_libraries(test_support PUBLIC doctest::doctest fmt::fmt)

add_custom_target(unit_tests)
function(add_unit_tests folder library)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*_test.cc)
  add_executable(${folder}_tests EXCLUDE_FROM_ALL ${sources})
  target_include_directories(${folder}_tests PRIVATE ${PROJECT_SOURCE_DIR}/${folder}/src)
  target_link_libraries(${folder}_tests PRIVATE test_support ${library})
  add_dependencies(unit_tests ${folder}_tests)
  add_test(NAME ${folder} COMMAND ${folder}_tests WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endfunction()

add_unit_tests(libcost tracecost::cost)
add_unit_tests(libtrace tracecost::trace)
add_unit_tests(tools tracecost_tools)
