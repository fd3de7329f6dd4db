cmake_minimum_required(VERSION 3.16)
project(consumer C)

find_package(yoke ${WANTED_VERSION} REQUIRED)
add_executable(consumer main.c)
target_link_libraries(consumer PRIVATE yoke::yoke)
