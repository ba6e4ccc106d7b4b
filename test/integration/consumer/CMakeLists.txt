# A project of its own, which test_install.py builds against an installed groundgate.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)

find_package(groundgate 0.1 REQUIRED)

add_executable(consumer main.cpp)
target_link_libraries(consumer PRIVATE groundgate::accessors groundgate::protocols groundgate::targets)
