add_library(fake_driver SHARED driver.cpp)
target_link_libraries(fake_driver PUBLIC cupti_headers ${CMAKE_DL_LIBS})
set_target_properties(fake_driver PROPERTIES OUTPUT_NAME cuda SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY driver)

add_executable(fake_cuda_cases cases.cpp)
target_include_directories(fake_cuda_cases PRIVATE ../programs)
target_link_libraries(fake_cuda_cases PRIVATE fake_driver)
set_target_properties(fake_cuda_cases PROPERTIES RUNTIME_OUTPUT_DIRECTORY ..)

add_executable(fake_inspected_loop inspected_loop.cpp)
target_link_libraries(fake_inspected_loop PRIVATE fake_driver)

add_library(fake_steps SHARED steps.cpp)
target_link_libraries(fake_steps PRIVATE fake_driver)
# It stands for the runtime, which has no lines.
target_compile_options(fake_steps PRIVATE -g0)

add_library(fake_libraries OBJECT libraries.cpp)
set_target_properties(fake_libraries PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_compile_options(fake_libraries PRIVATE -O0)
foreach(name cublas cublasLt cudnn cufft cusparse)
  add_library(fake_${name} SHARED $<TARGET_OBJECTS:fake_libraries>)
  target_link_libraries(fake_${name} PRIVATE fake_steps)
  set_target_properties(fake_${name} PROPERTIES OUTPUT_NAME ${name} LIBRARY_OUTPUT_DIRECTORY libraries)
endforeach()

add_executable(fake_solver solver.cpp)
target_compile_options(fake_solver PRIVATE -g)
target_link_libraries(fake_solver PRIVATE fake_cublas fake_steps)

if(TARGET nvtx_headers AND EXISTS ${NVTX_HEADERS}/nvtx3/nvToolsExtPayload.h)
  add_library(fake_annotations MODULE annotations.cpp)
  target_link_libraries(fake_annotations PRIVATE nvtx_headers ${CMAKE_DL_LIBS})
endif()

set(majors 12 13)
set(record_sizes 208 224)
foreach(major bytes IN ZIP_LISTS majors record_sizes)
  add_library(fake_cupti${major} SHARED cupti.cpp)
  if(major EQUAL 13 AND TARGET prof-counters)
    target_sources(fake_cupti13 PRIVATE inspecting.cpp sampling.cpp)
  endif()
  target_link_libraries(fake_cupti${major} PRIVATE fake_driver)
  target_compile_definitions(fake_cupti${major} PRIVATE KERNEL_RECORD_BYTES=${bytes})
  set_target_properties(fake_cupti${major} PROPERTIES
    OUTPUT_NAME cupti SOVERSION ${major} LIBRARY_OUTPUT_DIRECTORY cupti${major})
endforeach()

add_library(fake_nvperf SHARED nvperf.cpp)
set_target_properties(fake_nvperf PROPERTIES OUTPUT_NAME nvperf_host LIBRARY_OUTPUT_DIRECTORY cupti13)
