# Run at install time: copies the shared libraries that `program` needs, with their licences.

# The C and C++ runtimes are on every machine, and must match its other libraries.
file(GET_RUNTIME_DEPENDENCIES EXECUTABLES ${program} RESOLVED_DEPENDENCIES_VAR libraries
  PRE_EXCLUDE_REGEXES "^ld-" "^lib(c|m|dl|rt|pthread|gcc_s|stdc\\+\\+)\\.so")

# The list adds the libraries that are headers only.
file(STRINGS ${package_list} packages REGEX "-dev$")
foreach(library ${libraries})
  # Under the name that the program asks for, since a wheel cannot hold links.
  get_filename_component(name ${library} NAME)
  file(REAL_PATH ${library} target)
  file(INSTALL DESTINATION ${CMAKE_INSTALL_PREFIX}/lib/tracecost TYPE FILE RENAME ${name}
    FILES ${target})
  execute_process(COMMAND dpkg-query --search */${name} OUTPUT_VARIABLE owner ERROR_QUIET)
  string(REGEX MATCH "^[^:]+" owner "${owner}")
  list(APPEND packages ${owner})
endforeach()

foreach(package ${packages})
  if(EXISTS /usr/share/doc/${package}/copyright)
    file(REAL_PATH /usr/share/doc/${package}/copyright notice)
    file(INSTALL DESTINATION ${CMAKE_INSTALL_PREFIX}/share/doc/tracecost/licenses TYPE FILE
      RENAME ${package}.txt FILES ${notice})
  endif()
endforeach()
