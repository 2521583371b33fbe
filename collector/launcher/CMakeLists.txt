add_executable(prof-run check.cpp child.cpp companion.cpp environment.cpp job.cpp main.cpp opencl_loader.cpp
  file_size_limit.cpp missed_processes.cpp process_facts.cpp
  output_name.cpp remote.cpp result.cpp run.cpp saving_progress.cpp window.cpp window_recorder.cpp
  sampling/clock_samples.cpp sampling/host_sampler.cpp sampling/loaded_code.cpp sampling/python_stacks.cpp
  sampling/sampled_process.cpp sampling/stretches.cpp sampling/symbol_table.cpp sampling/thread_status.cpp
  steps/rhythm.cpp steps/step_clock.cpp)
ridgeline_expose_headers(prof-run PRIVATE collector/launcher)
target_link_libraries(prof-run PRIVATE ridgeline_sources ridgeline_reports ridgeline_cupti_search CLI11::CLI11
  Threads::Threads ${DW_LIBRARY})
target_compile_definitions(prof-run PRIVATE RIDGELINE_COLLECTOR_DIR="${RIDGELINE_COLLECTOR_DIR}")
ridgeline_command(prof-run tools)

add_executable(prof-witness witness/main.cpp)
ridgeline_program(prof-witness ${RIDGELINE_COLLECTOR_DIR} tools)

function(ridgeline_companion target folder)
  add_executable(${target} ${ARGN})
  ridgeline_expose_headers(${target} PRIVATE collector/launcher/${folder})
  target_link_libraries(${target} PRIVATE ridgeline_cupti_search)
  ridgeline_program(${target} ${RIDGELINE_COLLECTOR_DIR} tools)
endfunction()

ridgeline_companion(prof-calibrate calibrate calibrate/main.cpp)
ridgeline_expose_headers(prof-calibrate PRIVATE collector/cuda/driver)
target_link_libraries(prof-calibrate PRIVATE ridgeline_sources ridgeline_reports)
if(TARGET cupti_headers)
  target_sources(prof-calibrate PRIVATE calibrate/cublas_products.cpp calibrate/cuda.cpp calibrate/cuda_kernels.cpp)
  target_link_libraries(prof-calibrate PRIVATE ridgeline_cuda_driver)
  target_compile_definitions(prof-calibrate PRIVATE RIDGELINE_HAS_CUDA)
endif()
if(TARGET opencl_headers)
  target_sources(prof-calibrate PRIVATE calibrate/opencl.cpp)
  target_link_libraries(prof-calibrate PRIVATE opencl_headers)
  target_compile_definitions(prof-calibrate PRIVATE RIDGELINE_HAS_OPENCL)
endif()

ridgeline_compile_together(prof-calibrate)

if(TARGET ridgeline_cupti_profiling)
  ridgeline_companion(prof-counters counters
    counters/image_reader.cpp counters/main.cpp counters/metrics.cpp counters/nvml_sampler.cpp
    counters/pm_sampler.cpp)
  ridgeline_compile_together(prof-counters)
  target_link_libraries(prof-counters PRIVATE ridgeline_cupti_profiling ridgeline_spool)
else()
  message(STATUS "Ridgeline: leaving out --counters and --inspect; they need the CUPTI headers of CUDA 12.6 or later")
endif()
