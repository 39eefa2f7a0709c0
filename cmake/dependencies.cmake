include(FetchContent)

# weft_require(<package>) provides a dependency's target: the one that the parent project already
# has, else an installed package's, else one fetched at a pinned tag. It sets WEFT_FETCHED_<package>.
function(weft_require package)
  # The target, the repository and the tag. A header-only package also names its include directory,
  # and its own build, which would add options, targets and install rules, is not run.
  set(xsimd xsimd https://github.com/xtensor-stack/xsimd.git 14.2.0 include)
  set(Eigen3 Eigen3::Eigen https://gitlab.com/libeigen/eigen.git 5.0.1 .)
  set(FastFloat FastFloat::fast_float https://github.com/fastfloat/fast_float.git v8.1.0 include)
  set(Catch2 Catch2::Catch2 https://github.com/catchorg/Catch2.git v3.8.1)
  set(benchmark benchmark::benchmark https://github.com/google/benchmark.git v1.9.1)

  set(facts ${${package}})
  list(POP_FRONT facts target repository tag headers)
  if(NOT TARGET ${target})
    find_package(${package} CONFIG QUIET)
  endif()
  if(TARGET ${target})
    return()
  endif()

  message(STATUS "weft: ${package} is not installed, so ${tag} is fetched from ${repository}")
  set(WEFT_FETCHED_${package} TRUE PARENT_SCOPE)
  set(source GIT_REPOSITORY ${repository} GIT_TAG ${tag} GIT_SHALLOW TRUE)
  if(headers)
    FetchContent_Declare(${package} ${source} SOURCE_SUBDIR no-build)
    FetchContent_MakeAvailable(${package})
    FetchContent_GetProperties(${package} SOURCE_DIR fetched)
    add_library(${target} INTERFACE IMPORTED GLOBAL)
    target_include_directories(${target} INTERFACE ${fetched}/${headers})
  else()
    set(BENCHMARK_ENABLE_TESTING OFF)
    set(BENCHMARK_ENABLE_INSTALL OFF)
    FetchContent_Declare(${package} ${source})
    FetchContent_MakeAvailable(${package})
  endif()
endfunction()
