# Lets a cross build see one folder of the host's headers, and none of the others.
function(tickwalk_borrow_headers variable name)
  file(MAKE_DIRECTORY ${CMAKE_BINARY_DIR}/host_headers)
  file(CREATE_LINK /usr/include/${name} ${CMAKE_BINARY_DIR}/host_headers/${name} SYMBOLIC)
  set(${variable} ${CMAKE_BINARY_DIR}/host_headers PARENT_SCOPE)
endfunction()
