cmake_minimum_required(VERSION 3.22)
project(price_gemm LANGUAGES CXX)

find_package(tracecost 0.1 REQUIRED COMPONENTS cost)

add_executable(price_gemm price_gemm.cc)
target_link_libraries(price_gemm PRIVATE tracecost::cost)
