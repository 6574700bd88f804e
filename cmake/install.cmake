include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/tickwalk)

# A static library passes on what it links, so that plain `pkg-config --libs` works.
function(tickwalk_install_library target pc_name pc_requires static_libs)
  install(TARGETS ${target} EXPORT ${pc_name}-targets)
  install(EXPORT ${pc_name}-targets NAMESPACE tickwalk:: DESTINATION ${package_dir})

  file(RELATIVE_PATH pc_prefix ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
  cmake_path(APPEND pc_libdir "\${prefix}" ${CMAKE_INSTALL_LIBDIR})
  cmake_path(APPEND pc_includedir "\${prefix}" ${CMAKE_INSTALL_INCLUDEDIR})
  if(NOT BUILD_SHARED_LIBS)
    list(TRANSFORM static_libs PREPEND -l REGEX "^[^-]")
    # A C compiler does not add the C++ runtime.
    set(cxx_runtime ${CMAKE_CXX_IMPLICIT_LINK_LIBRARIES})
    list(FILTER cxx_runtime INCLUDE REGEX "^(stdc\\+\\+|c\\+\\+|m)$")
    list(TRANSFORM cxx_runtime PREPEND -l)
    list(APPEND static_libs ${cxx_runtime})
    list(JOIN static_libs " " pc_libs)
  endif()
  configure_file(cmake/tickwalk.pc.in ${pc_name}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${pc_name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()

tickwalk_install_library(tickwalk_core tickwalk-core "" "${TICKWALK_PLATFORM_LIBRARIES}")
if(NOT TICKWALK_CORE_ONLY)
  if(BUILD_SHARED_LIBS)
    tickwalk_install_library(tickwalk tickwalk tickwalk-core "")
  else()
    tickwalk_install_library(tickwalk tickwalk "tickwalk-core fmt zlib ${TICKWALK_SYMBOL_PACKAGE}"
                             "${TICKWALK_SYMBOL_LIBRARY}")
  endif()
endif()

if(TARGET tickwalk_heap)
  tickwalk_install_library(tickwalk_heap tickwalk-heap tickwalk "")
endif()

configure_file(cmake/tickwalk-config.cmake.in tickwalk-config.cmake @ONLY)
write_basic_package_version_file(tickwalk-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/tickwalk-config.cmake
              ${PROJECT_BINARY_DIR}/tickwalk-config-version.cmake cmake/dependencies.cmake
        DESTINATION ${package_dir})
install(DIRECTORY include/tickwalk TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)
if(TARGET tickwalk_command)
  install(TARGETS tickwalk_command)
endif()
if(TARGET tickwalk_agent)
  install(TARGETS tickwalk_agent DESTINATION ${CMAKE_INSTALL_LIBDIR}/tickwalk)
endif()
if(TARGET tickwalk_gperftools)
  install(TARGETS tickwalk_gperftools)
endif()
if(TARGET tickwalk_stand_in)
  install(DIRECTORY ${PROJECT_BINARY_DIR}/by-cpu DESTINATION ${CMAKE_INSTALL_LIBDIR}/tickwalk)
  # The links in by-cpu expect it beside the agent, as it is in a build tree.
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/links)
  file(CREATE_LINK ../libtickwalk-heap.so ${PROJECT_BINARY_DIR}/links/libtickwalk-heap.so SYMBOLIC)
  install(FILES ${PROJECT_BINARY_DIR}/links/libtickwalk-heap.so DESTINATION ${CMAKE_INSTALL_LIBDIR}/tickwalk)
endif()

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB TGZ)
  set(CPACK_STRIP_FILES ON)
  set(CPACK_PACKAGE_CONTACT "The tickwalk project" CACHE STRING "The maintainer that a package names")
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  if(NOT BUILD_SHARED_LIBS AND NOT TICKWALK_CORE_ONLY)  # Programs link these along with the static library.
    set(CPACK_DEBIAN_PACKAGE_DEPENDS "libfmt-dev, zlib1g-dev, liblzma-dev, libzstd-dev")
  endif()
  include(CPack)
endif()
