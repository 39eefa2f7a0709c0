# The opt-in parts, and what each depends on. Both weft's build and its installed package read this.

set(weft_all_components linalg fft nn lazy grad eigen csv npz safetensors dlpack opencv cuda cudnn compiled)

# weft_add_component(<name>) defines weft::<name>, or else says why not in weft_<name>_missing.
function(weft_add_component name)
  # The dependency, its target, and its Debian package. Without a usable CMake package everywhere,
  # it also names its header and any library.
  set(facts_eigen Eigen3 Eigen3::Eigen libeigen3-dev)
  # Only EIGEN_USE_BLAS needs Eigen here, so it comes along if it is there.
  set(facts_linalg ${facts_eigen})
  set(facts_csv FastFloat FastFloat::fast_float libfast-float-dev fast_float/fast_float.h)
  set(facts_npz libzip libzip::zip libzip-dev zip.h zip)
  set(facts_safetensors nlohmann_json nlohmann_json::nlohmann_json nlohmann-json3-dev)
  set(facts_cuda CUDAToolkit CUDA::cublas nvidia-cuda-toolkit)
  set(facts_cudnn cuDNN CUDNN::cudnn nvidia-cudnn cudnn.h cudnn)
  set(facts_dlpack dlpack dlpack::dlpack libdlpack-dev dlpack/dlpack.h)
  set(facts_opencv OpenCV opencv_core libopencv-core-dev opencv2/core.hpp opencv_core)
  # Xbyak generates code only for this architecture and calling convention.
  if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|amd64)$" AND NOT WIN32 AND NOT CYGWIN)
    set(facts_lazy Xbyak xbyak::xbyak libxbyak-dev xbyak/xbyak.h)
  endif()

  if(TARGET weft::${name})
    return()
  elseif(NOT name IN_LIST weft_all_components)
    list(JOIN weft_all_components ", " names)
    set(weft_${name}_missing "weft has no component '${name}'. It has ${names}." PARENT_SCOPE)
    return()
  elseif(name STREQUAL compiled)
    set(weft_${name}_missing "This weft was installed without weft::compiled. Build and install it \
with -DWEFT_BUILD_LIBRARY=ON." PARENT_SCOPE)
    return()
  endif()
  set(includes "")
  set(links "")
  set(facts ${facts_${name}})
  list(POP_FRONT facts package target debian header library)
  if(package AND NOT TARGET "${target}" AND NOT header)
    find_package(${package} QUIET)
  elseif(NOT TARGET "${target}" AND (name IN_LIST WEFT_COMPONENTS OR NOT TARGET weft))
    # These packages know what a static library links to. A broken one, as Debian's libzip is, stops
    # the configuration, so they are read only for a component that is asked for.
    if(name STREQUAL opencv)
      find_package(OpenCV QUIET COMPONENTS core)
    elseif(name STREQUAL csv)
      find_package(FastFloat CONFIG QUIET)
    elseif(name STREQUAL npz AND WEFT_LIBZIP_PACKAGE)
      find_package(libzip CONFIG QUIET)
    endif()
  endif()
  if(TARGET "${target}")
    set(links ${target})
  elseif(header)
    find_path(WEFT_${package}_INCLUDE_DIR ${header} HINTS ${CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES}
      PATH_SUFFIXES opencv4)
    set(includes ${WEFT_${package}_INCLUDE_DIR})
    if(library)
      find_library(WEFT_${package}_LIBRARY ${library} HINTS ${CMAKE_CUDA_IMPLICIT_LINK_DIRECTORIES})
      set(links ${WEFT_${package}_LIBRARY})
    endif()
  elseif(NOT name MATCHES "^(linalg|fft|nn|lazy|grad)$")
    set(links NOTFOUND)
  endif()
  if(name STREQUAL lazy AND includes MATCHES NOTFOUND)
    message(STATUS "weft: without Xbyak, fused loops are interpreted. To have their code generated, \
install it (on Debian: ${debian}), or add its prefix to CMAKE_PREFIX_PATH.")
    set(includes "")
  elseif("${includes};${links}" MATCHES NOTFOUND)
    set(weft_${name}_missing "weft::${name} needs ${package}, which was not found. Install it \
(on Debian: ${debian}), or add its prefix to CMAKE_PREFIX_PATH." PARENT_SCOPE)
    return()
  endif()

  if(name STREQUAL csv)
    # On Linux iconv is part of the C library.
    find_package(Iconv QUIET)
    if(NOT TARGET Iconv::Iconv)
      set(weft_csv_missing "weft::csv needs iconv, which was not found. Install libiconv, or add its \
prefix to CMAKE_PREFIX_PATH." PARENT_SCOPE)
      return()
    endif()
    list(APPEND links Iconv::Iconv)
  endif()

  # A vendored weft's targets must be visible to the project above it.
  if(TARGET weft)
    add_library(weft_${name} INTERFACE)
    add_library(weft::${name} ALIAS weft_${name})
    set(component weft_${name})
  else()
    add_library(weft::${name} INTERFACE IMPORTED)
    set(component weft::${name})
  endif()
  target_link_libraries(${component} INTERFACE weft::weft ${links})
  target_include_directories(${component} SYSTEM INTERFACE ${includes})
  if(name STREQUAL cuda)
    target_compile_options(${component} INTERFACE $<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr>)
    target_link_libraries(${component} INTERFACE CUDA::cublasLt)
    # Only the Fourier transforms, the solvers and lazily call these, so a toolkit may lack them.
    foreach(optional CUDA::cufft CUDA::cusolver CUDA::nvrtc)
      if(TARGET ${optional})
        target_link_libraries(${component} INTERFACE ${optional})
      endif()
    endforeach()
  elseif(name STREQUAL cudnn)
    target_compile_definitions(${component} INTERFACE WEFT_CUDNN)
  endif()
endfunction()

# Before 3.25.2, CMake does not know that nvcc has C++20.
if(CMAKE_VERSION VERSION_LESS 3.25.2 AND CMAKE_CUDA_COMPILER_VERSION VERSION_GREATER_EQUAL 12)
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20 CACHE INTERNAL "")
  set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20 CACHE INTERNAL "")
endif()
