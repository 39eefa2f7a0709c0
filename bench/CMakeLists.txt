if(WEFT_CUDA)
  foreach(side cuda_side gpu_steps_side gpu_models_side gpu_lazily_side gpu_gradients_side)
    add_executable(${side} sides/${side}.cu)
    target_include_directories(${side} PRIVATE harness ../examples)
    target_link_libraries(${side} PRIVATE weft::cuda $<TARGET_NAME_IF_EXISTS:weft::cudnn> weft_warnings)
  endforeach()
  target_link_libraries(gpu_models_side PRIVATE weft::safetensors)
  target_link_libraries(gpu_lazily_side PRIVATE weft::lazy)
  target_link_libraries(gpu_gradients_side PRIVATE weft::grad weft::lazy)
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

# add_builds(<name> <libraries>...): a side in the three builds that the part `builds` compares. The
# last -O flag counts.
add_custom_target(builds_sides)
function(add_builds name)
  add_side(${name}_side ${name}_side.cpp weft::native weft_warnings ${ARGN})
  add_side(${name}_compiled_side ${name}_side.cpp weft::compiled weft_warnings ${ARGN})
  add_side(${name}_compiled_debug_side ${name}_side.cpp weft::compiled weft_warnings ${ARGN})
  target_compile_options(${name}_compiled_side PRIVATE -O2)
  target_compile_options(${name}_compiled_debug_side PRIVATE -O0)
  add_dependencies(builds_sides ${name}_side ${name}_compiled_side ${name}_compiled_debug_side)
endfunction()

add_builds(weft)
add_builds(ops)
add_builds(tads)
add_builds(matmul weft::linalg weft::eigen)
add_builds(fft)
add_builds(solvers weft::linalg)
add_builds(layers weft::nn)
add_builds(programs weft::linalg weft::lazy)

add_side(lazily_side lazily_side.cpp weft::native weft::lazy weft_warnings)
add_side(lazily_compiled_side lazily_side.cpp weft::compiled weft::lazy weft_warnings)
target_compile_options(lazily_compiled_side PRIVATE -O2)

add_side(gradients_side gradients_side.cpp weft::native weft::grad weft::lazy weft_warnings)
add_side(gradients_compiled_side gradients_side.cpp weft::compiled weft::grad weft::lazy weft_warnings)
target_compile_options(gradients_compiled_side PRIVATE -O2)

foreach(name weft fft)
  add_side(${name}_baseline_side ${name}_side.cpp weft::weft weft_warnings)
  target_compile_options(${name}_baseline_side PRIVATE -O2)
endforeach()

add_side(small_side small_side.cpp weft::native weft::linalg weft_warnings)
add_side(small_compiled_side small_side.cpp weft::compiled weft::linalg weft_warnings)
target_compile_options(small_compiled_side PRIVATE -O2)
add_side(small_eigen_side small_eigen_side.cpp Eigen3::Eigen)
target_compile_options(small_eigen_side PRIVATE -march=native -w)
add_side(loops_side loops_side.cpp weft::native weft_warnings)

add_side(sweep_side sweep_side.cpp weft::native weft_warnings)
add_side(files_side files_side.cpp weft::native weft_warnings)
add_side(memcpy_side memcpy_side.cpp weft::native weft_warnings)

add_side(screen_side screen_side.cpp weft::native weft_warnings)
add_side(screen_compiled_debug_side screen_side.cpp weft::compiled weft_warnings)
add_side(screen_debug_side screen_side.cpp weft::weft weft_warnings)
foreach(side screen_compiled_debug_side screen_debug_side)
  target_compile_options(${side} PRIVATE -O0)
endforeach()

add_side(models_side models_side.cpp weft::native)
add_side(models_compiled_side models_side.cpp weft::compiled)
target_compile_options(models_compiled_side PRIVATE -O2)
foreach(side models_side models_compiled_side)
  target_link_libraries(${side} PRIVATE weft::nn weft::safetensors weft_warnings)
  target_include_directories(${side} PRIVATE ../examples)
endforeach()

find_path(WEFT_KISSFFT_INCLUDE_DIR kissfft/kissfft.hh)
if(WEFT_KISSFFT_INCLUDE_DIR)
  add_side(fft_peers_side fft_peers_side.cpp weft::native Eigen3::Eigen)
  target_include_directories(fft_peers_side SYSTEM PRIVATE ${WEFT_KISSFFT_INCLUDE_DIR})
  # Otherwise each product of two std::complex would be checked for NaN.
  target_compile_options(fft_peers_side PRIVATE -ffast-math)
endif()

add_side(eigen_side eigen_side.cpp Eigen3::Eigen Threads::Threads)
target_compile_options(eigen_side PRIVATE -march=native -w)

if(xtensor_FOUND)
  add_side(xtensor_side xtensor_side.cpp xtensor xsimd)
  target_compile_options(xtensor_side PRIVATE -march=native -w)
endif()

add_executable(csv_side sides/csv_side.cpp)
target_link_libraries(csv_side PRIVATE weft::csv weft_warnings)
target_compile_options(csv_side PRIVATE -O2)

add_executable(costs sides/costs.cpp)
target_link_libraries(costs PRIVATE weft::compiled weft::linalg weft_warnings)

# The families are reported in the order in which they are linked.
set(families arithmetic math create shape index reduce tads order signal products solvers nn fft main)
list(TRANSFORM families REPLACE ".+" "sides/small_ops/\\0.cpp")
add_executable(small_ops ${families})
target_link_libraries(small_ops PRIVATE weft::native weft::nn weft_warnings)
target_compile_options(small_ops PRIVATE -O2)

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
