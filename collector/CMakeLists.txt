add_library(ridgeline_spool STATIC spool/beats.cpp spool/native_sites.cpp spool/open_operator.cpp spool/pager.cpp spool/segment.cpp
  spool/session.cpp spool/stream.cpp spool/shut_out.cpp spool/thread.cpp spool/thread_clock.cpp spool/transient_thread.cpp)
ridgeline_expose_headers(ridgeline_spool PUBLIC collector/spool)
ridgeline_compile_together(ridgeline_spool)
target_link_libraries(ridgeline_spool PUBLIC ridgeline_schemas Threads::Threads ${CMAKE_DL_LIBS})

# The launcher's --check searches the same way as the collector.
add_library(ridgeline_cupti_search STATIC cuda/search/cupti_search.cpp)
ridgeline_expose_headers(ridgeline_cupti_search PUBLIC collector/cuda/search)
target_link_libraries(ridgeline_cupti_search PUBLIC ${CMAKE_DL_LIBS})

if(TARGET cupti_headers)
  add_library(ridgeline_cuda_driver STATIC cuda/driver/device_facts.cpp)
  ridgeline_expose_headers(ridgeline_cuda_driver PUBLIC collector/cuda/driver)
  target_link_libraries(ridgeline_cuda_driver PUBLIC ridgeline_schemas cupti_headers ${CMAKE_DL_LIBS})

  ridgeline_collector(cuda EXPORTS InitializeInjection ridgeline_cuda_give_way SOURCES
    cuda/activities.cpp cuda/buffers.cpp cuda/call_switches.cpp cuda/calls.cpp cuda/conditional_graphs.cpp cuda/cupti.cpp
    cuda/device_launches.cpp cuda/devices.cpp cuda/graph_nodes.cpp cuda/stream_waits.cpp cuda/injection.cpp cuda/kernel_arguments.cpp
    cuda/footprints.cpp cuda/frameworks.cpp cuda/lingering.cpp cuda/local_memory.cpp cuda/unobserved_pytorch.cpp
    cuda/libraries/cublas.cpp cuda/libraries/cublas_lt.cpp cuda/libraries/cudnn.cpp cuda/libraries/cudnn_graphs.cpp
    cuda/libraries/cufft.cpp cuda/libraries/cusparse.cpp cuda/libraries/hooks.cpp cuda/libraries/operands.cpp
    cuda/libraries/rebinding.cpp cuda/inspection/configurations.cpp cuda/inspection/inspector.cpp cuda/inspection/round.cpp)
  target_link_libraries(ridgeline_cuda PRIVATE ridgeline_cuda_driver ridgeline_cupti_search)

  if(EXISTS ${CUPTI_HEADERS}/cupti_range_profiler.h)
    add_library(ridgeline_cupti_profiling STATIC cuda/profiling/cupti_calls.cpp cuda/profiling/passes.cpp)
    ridgeline_expose_headers(ridgeline_cupti_profiling PUBLIC collector/cuda/profiling)
    ridgeline_compile_together(ridgeline_cupti_profiling)
    target_link_libraries(ridgeline_cupti_profiling PUBLIC ridgeline_cuda_driver)
    target_sources(ridgeline_cuda PRIVATE cuda/inspection/counter_pass.cpp cuda/inspection/stall_pass.cpp)
    target_link_libraries(ridgeline_cuda PRIVATE ridgeline_cupti_profiling)
    target_compile_definitions(ridgeline_cuda PRIVATE RIDGELINE_HAS_PROFILING)
  endif()
endif()

if(TARGET opencl_headers)
  ridgeline_collector(opencl EXPORTS clGetLayerInfo clInitLayer clInitLayerWithProperties SOURCES
    opencl/commands.cpp opencl/devices.cpp opencl/kernels.cpp opencl/layer.cpp opencl/memory.cpp opencl/programs.cpp
    opencl/queues.cpp opencl/transfers.cpp opencl/wait_lists.cpp)
  target_link_libraries(ridgeline_opencl PRIVATE opencl_headers)
endif()

if(TARGET nvtx_headers)
  ridgeline_collector(nvtx EXPORTS InitializeInjectionNvtx2 InitializeInjectionNvtxExtension ridgeline_nvtx_* SOURCES
    nvtx/injection.cpp nvtx/nccl.cpp nvtx/operators.cpp nvtx/payloads.cpp nvtx/ranges.cpp)
  target_link_libraries(ridgeline_nvtx PRIVATE nvtx_headers)
endif()

ridgeline_collector(torch EXPORTS ridgeline_torch_* SOURCES
  torch/call_reader.cpp torch/capture_stack.cpp torch/entry_points.cpp torch/layout.cpp torch/libtorch.cpp
  torch/observers.cpp torch/collections.cpp torch/dormancy.cpp torch/python_api.cpp torch/python_stack.cpp
  torch/large_integers.cpp torch/late_start.cpp torch/lifetimes.cpp torch/probe.cpp torch/site_finder.cpp
  torch/stack_fingerprint.cpp)
ridgeline_collector(tensors SOURCES tensors/allocators.cpp EXPORTS ridgeline_tensors_start
  _ZN3c1022memoryProfilingEnabledEv _ZN3c1027reportMemoryUsageToProfiler* _ZN3c1027reportOutOfMemoryToProfiler*)
foreach(file sitecustomize.py _ridgeline_hooks.py _ridgeline_servers.py _ridgeline_torch.py _ridgeline_triton.py)
  configure_file(torch/python/${file} ${PROJECT_BINARY_DIR}/${RIDGELINE_COLLECTOR_DIR}/python/${file} COPYONLY)
  install(FILES torch/python/${file} DESTINATION ${RIDGELINE_COLLECTOR_DIR}/python)
endforeach()

add_subdirectory(launcher)
