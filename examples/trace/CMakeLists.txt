cmake_minimum_required(VERSION 3.22)
project(list_kernels LANGUAGES CXX)

find_package(tracecost 0.1 REQUIRED COMPONENTS trace)

add_executable(list_kernels list_kernels.cc)
target_link_libraries(list_kernels PRIVATE tracecost::trace)
