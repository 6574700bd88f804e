# Debian's RE2 for a cross build: built here from TICKWALK_RE2_SOURCE, or else its archive.
if(TICKWALK_RE2_SOURCE)
  file(GLOB re2_sources ${TICKWALK_RE2_SOURCE}/re2/*.cc ${TICKWALK_RE2_SOURCE}/util/rune.cc ${TICKWALK_RE2_SOURCE}/util/strutil.cc)
  add_library(re2 STATIC ${re2_sources})
  target_include_directories(re2 SYSTEM PUBLIC ${TICKWALK_RE2_SOURCE})
  # Debian's source lacks the generated tables of characters. Those are plain data in its archive.
  target_link_libraries(re2 PUBLIC ${TICKWALK_RE2_LIBRARY})
else()
  add_library(re2 INTERFACE)
  target_include_directories(re2 SYSTEM INTERFACE ${ZLIB_INCLUDE_DIR})
  target_link_libraries(re2 INTERFACE ${TICKWALK_RE2_LIBRARY})
endif()
add_library(re2::re2 ALIAS re2)
