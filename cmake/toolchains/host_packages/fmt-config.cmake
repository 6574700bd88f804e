# In a cross build, the host's headers serve as a header-only fmt.
# So do those of protozero and RapidJSON.
if(NOT TARGET fmt::fmt)
  include(${CMAKE_CURRENT_LIST_DIR}/../host_headers.cmake)
  tickwalk_borrow_headers(fmt_headers fmt)
  tickwalk_borrow_headers(TICKWALK_PROTOZERO_INCLUDE_DIR protozero)
  tickwalk_borrow_headers(TICKWALK_JSON_INCLUDE_DIR rapidjson)
  add_library(fmt::fmt INTERFACE IMPORTED)
  target_include_directories(fmt::fmt INTERFACE ${fmt_headers})
  target_compile_definitions(fmt::fmt INTERFACE FMT_HEADER_ONLY)
endif()
