# Two components, so that a cluster needs no Qt: "tools" and "viewer".
function(install_help command component)
  install(FILES man/${command}.1 DESTINATION share/man/man1 COMPONENT ${component})
  install(FILES completion.bash RENAME ${command} DESTINATION share/bash-completion/completions COMPONENT ${component})
endfunction()

install_help(prof-run tools)
install_help(prof-analyze tools)
install(FILES ../README.md DESTINATION share/doc/ridgeline)
install(DIRECTORY ../docs ../examples DESTINATION share/doc/ridgeline
  PATTERN CMakeLists.txt EXCLUDE PATTERN traces EXCLUDE PATTERN __pycache__ EXCLUDE)
install(FILES ../schemas/work.schema.json DESTINATION share/ridgeline)
if(TARGET prof-view)
  install_help(prof-view viewer)
  install(FILES prof-view.desktop DESTINATION share/applications COMPONENT viewer)
  install(FILES ridgeline.svg DESTINATION share/icons/hicolor/scalable/apps COMPONENT viewer)
  install(FILES ridgeline.xml DESTINATION share/mime/packages COMPONENT viewer)
endif()

if(RIDGELINE_BUNDLE_FROM)
  install(RUNTIME_DEPENDENCY_SET ridgeline_libraries DIRECTORIES ${RIDGELINE_BUNDLE_FROM}/lib
    PRE_EXCLUDE_REGEXES "^(ld-linux|lib(c|m|dl|rt|pthread)\\.so)"
    # CMake also finds the system's copy of what a bundled library needs, and calls that a conflict.
    POST_EXCLUDE_REGEXES "^/(usr/)?lib"
    DESTINATION ${RIDGELINE_BUNDLE_DIR})
endif()
if(RIDGELINE_LICENSES_FROM)
  install(DIRECTORY ${RIDGELINE_LICENSES_FROM}/ DESTINATION share/doc/ridgeline/licenses)
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME ridgeline)
set(CPACK_PACKAGE_CONTACT "The Ridgeline project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "GPU profiler and trace analyser for PyTorch, CUDA and OpenCL")
set(CPACK_PACKAGE_FILE_NAME ridgeline-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)

set(CPACK_ARCHIVE_COMPONENT_INSTALL ON)
set(CPACK_PROJECT_CONFIG_FILE ${CMAKE_CURRENT_SOURCE_DIR}/per_generator.cmake)

set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_TOOLS_PACKAGE_NAME ridgeline)
set(CPACK_DEBIAN_TOOLS_DESCRIPTION "prof-run records an unmodified program, and prof-analyze reports on it.")
set(CPACK_DEBIAN_TOOLS_PACKAGE_RECOMMENDS ocl-icd-libopencl1)
set(CPACK_DEBIAN_TOOLS_PACKAGE_SUGGESTS ridgeline-viewer)
set(CPACK_DEBIAN_TOOLS_PACKAGE_CONTROL_EXTRA ${CMAKE_CURRENT_SOURCE_DIR}/prerm)
set(CPACK_DEBIAN_VIEWER_DESCRIPTION "prof-view draws a trace's timeline, linked to its tables and its roofline.")
set(CPACK_DEBIAN_VIEWER_PACKAGE_DEPENDS qt6-qpa-plugins)
set(CPACK_DEBIAN_VIEWER_PACKAGE_RECOMMENDS "ridgeline, fonts-dejavu-core")
include(CPack)
