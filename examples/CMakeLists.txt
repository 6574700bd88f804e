find_package(SQLite3 REQUIRED)
find_package(ZLIB REQUIRED)

function(tickwalk_add_example name)
  add_executable(${name} ${ARGN})
  tickwalk_set_options(${name})
  target_link_libraries(${name} PRIVATE tickwalk::tickwalk)
endfunction()

tickwalk_add_example(self_profile self_profile.cc)
target_link_libraries(self_profile PRIVATE SQLite::SQLite3 ZLIB::ZLIB)
tickwalk_add_example(own_handler own_handler.cc)
