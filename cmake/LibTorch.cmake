option(TRACECOST_REPLAY "Build tracecost-replay, where LibTorch is found" ON)
set(TRACECOST_PYTHON "$ENV{TRACECOST_PYTHON}" CACHE STRING
  "A Python whose torch package provides LibTorch (default: python3)")

# Defines the target libtorch, and libtorch_cuda for a CUDA build, from CMAKE_PREFIX_PATH or else a
# Python's torch package. Torch's own CMake package is not used: with the usual wheel, it fails on
# any machine without the CUDA Toolkit.
function(find_libtorch)
  set(roots "")
  foreach(prefix ${CMAKE_PREFIX_PATH} ${Torch_DIR})
    # torch.utils.cmake_prefix_path points below the root.
    string(REGEX REPLACE "/share/cmake(/Torch)?/?$" "" root "${prefix}")
    list(APPEND roots ${root})
  endforeach()

  set(python python3)
  if(TRACECOST_PYTHON)
    set(python ${TRACECOST_PYTHON})
  endif()
  execute_process(
    COMMAND ${python} -c "import importlib.util as u; print(u.find_spec('torch').submodule_search_locations[0])"
    OUTPUT_VARIABLE package OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  list(APPEND roots ${package})

  find_library(cpu_library torch_cpu HINTS ${roots} PATH_SUFFIXES lib NO_CACHE)
  if(NOT cpu_library)
    return()
  endif()
  cmake_path(GET cpu_library PARENT_PATH libraries)
  find_path(headers ATen/core/Tensor.h HINTS ${libraries}/../include NO_CMAKE_PATH NO_CACHE)
  if(NOT headers)
    return()
  endif()
  message(STATUS "LibTorch: ${libraries}")

  add_library(libtorch INTERFACE IMPORTED)
  target_include_directories(libtorch INTERFACE ${headers})
  target_link_libraries(libtorch INTERFACE ${cpu_library} ${libraries}/libc10.so)
  # Wheels before 2.7 may use the old std::string.
  set(config ${libraries}/../share/cmake/Torch/TorchConfig.cmake)
  if(EXISTS ${config})
    file(STRINGS ${config} old_abi REGEX "_GLIBCXX_USE_CXX11_ABI=0")
  endif()
  if(old_abi)
    target_compile_definitions(libtorch INTERFACE _GLIBCXX_USE_CXX11_ABI=0)
  endif()

  if(EXISTS ${libraries}/libtorch_cuda.so)
    add_library(libtorch_cuda INTERFACE IMPORTED)
    # It registers its kernels when it loads; nothing refers to it.
    target_link_libraries(libtorch_cuda INTERFACE ${libraries}/libc10_cuda.so
      -Wl,--push-state,--no-as-needed ${libraries}/libtorch_cuda.so -Wl,--pop-state)
  endif()
endfunction()
