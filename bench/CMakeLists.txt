if(WEFT_CUDA)
  add_executable(cuda_side sides/cuda_side.cu)
  target_include_directories(cuda_side PRIVATE harness)
  target_link_libraries(cuda_side PRIVATE weft::cuda weft_warnings)
  return()
endif()

weft_require(benchmark)
find_package(xtensor 0.26 CONFIG QUIET)

add_library(bench_harness STATIC harness/harness.cpp)
target_include_directories(bench_harness PUBLIC harness)
target_compile_features(bench_harness PUBLIC cxx_std_20)
target_link_libraries(bench_harness PUBLIC benchmark::benchmark PRIVATE weft_warnings)

# add_side(<name> <source> <libraries>...): one side of a comparison, as a program of its own.
function(add_side name source)
  add_executable(${name} sides/${source})
  target_link_libraries(${name} PRIVATE bench_harness ${ARGN})
endfunction()

add_side(weft_side weft_side.cpp weft::native weft_warnings)
add_side(sweep_side sweep_side.cpp weft::native weft_warnings)
add_side(ops_side ops_side.cpp weft::native weft_warnings)
add_side(matmul_side matmul_side.cpp weft::native weft::linalg weft::eigen weft_warnings)
add_side(tads_side tads_side.cpp weft::native weft_warnings)
add_side(programs_side programs_side.cpp weft::native weft::linalg weft_warnings)
add_side(files_side files_side.cpp weft::native weft_warnings)
add_side(memcpy_side memcpy_side.cpp weft::native weft_warnings)

add_side(weft_baseline_side weft_side.cpp weft::weft weft_warnings)
target_compile_options(weft_baseline_side PRIVATE -O2)

# The builds that users have. The last flag counts.
add_side(weft_compiled_side weft_side.cpp weft::compiled weft_warnings)
add_side(weft_compiled_debug_side weft_side.cpp weft::compiled weft_warnings)
add_side(screen_side screen_side.cpp weft::native weft_warnings)
add_side(screen_compiled_debug_side screen_side.cpp weft::compiled weft_warnings)
add_side(screen_debug_side screen_side.cpp weft::weft weft_warnings)
target_compile_options(weft_compiled_side PRIVATE -O2)
foreach(side weft_compiled_debug_side screen_compiled_debug_side screen_debug_side)
  target_compile_options(${side} PRIVATE -O0)
endforeach()

add_side(models_side models_side.cpp weft::native)
add_side(models_compiled_side models_side.cpp weft::compiled)
target_compile_options(models_compiled_side PRIVATE -O2)
foreach(side models_side models_compiled_side)
  target_link_libraries(${side} PRIVATE weft::nn weft::safetensors weft_warnings)
  target_include_directories(${side} PRIVATE ../examples)
endforeach()

add_side(eigen_side eigen_side.cpp Eigen3::Eigen Threads::Threads)
target_compile_options(eigen_side PRIVATE -march=native -w)

if(xtensor_FOUND)
  add_side(xtensor_side xtensor_side.cpp xtensor xsimd)
  target_compile_options(xtensor_side PRIVATE -march=native -w)
endif()

add_executable(costs sides/costs.cpp)
target_link_libraries(costs PRIVATE weft::compiled weft::linalg weft_warnings)

add_executable(accuracy sides/accuracy.cpp)
target_include_directories(accuracy PRIVATE ../tests)
target_link_libraries(accuracy PRIVATE weft::native weft_warnings)

# For the report.
set(versions ${CMAKE_CXX_COMPILER})
foreach(package xsimd Eigen3 xtensor)
  find_package(${package} CONFIG QUIET)
  if(${package}_FOUND)
    string(REPLACE Eigen3 Eigen name ${package})
    string(APPEND versions "\n${name} ${${package}_VERSION}")
  endif()
endforeach()
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/versions.txt "${versions}\n")
