cmake_minimum_required(VERSION 3.25)
project(chandler-client LANGUAGES C CXX)

find_package(Chandler 0.1 REQUIRED)

add_executable(operator-status main.cc)
target_link_libraries(operator-status PRIVATE Chandler::status)
