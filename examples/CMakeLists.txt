function(add_example name)
  add_executable(${name} ${name}.cpp)
  target_link_libraries(${name} PRIVATE $<IF:$<BOOL:${WEFT_BUILD_LIBRARY}>,weft::compiled,weft::native>
    weft_warnings ${ARGN})
endfunction()

add_example(screen)
target_sources(screen PRIVATE screen_device.cpp)
add_example(detect)
add_example(sample)

# The others are built where their dependencies are found.
if(TARGET weft::npz AND TARGET weft::safetensors)
  add_example(convert weft::npz weft::safetensors)
else()
  message(STATUS "weft: convert is not built, since it needs weft::npz and weft::safetensors")
endif()

if(WEFT_CUDA)
  set_source_files_properties(screen_device.cpp PROPERTIES LANGUAGE CUDA)
  target_link_libraries(screen PRIVATE weft::cuda)
  add_executable(blur blur.cu)
  target_link_libraries(blur PRIVATE weft::cuda weft_warnings)
endif()

find_package(OpenMP QUIET)
if(TARGET OpenMP::OpenMP_CXX)
  add_example(openmp OpenMP::OpenMP_CXX)
else()
  message(STATUS "weft: openmp is not built, since OpenMP was not found")
endif()

set(MPI_CXX_SKIP_MPICXX TRUE)
find_package(MPI QUIET COMPONENTS CXX)
if(MPI_CXX_FOUND)
  add_example(screen_mpi MPI::MPI_CXX)
else()
  message(STATUS "weft: screen_mpi is not built, since MPI was not found")
endif()
