# Extension modules, on each binder that is there, and the example package.

set(Python_EXECUTABLE ${WEFT_PYTHON})
find_package(Python 3.10 QUIET COMPONENTS Interpreter Development.Module NumPy)
# A sanitizer's runtime cannot join a Python that was built without it.
if(NOT Python_FOUND OR CMAKE_CXX_FLAGS_RELEASE MATCHES sanitize)
  add_skipped_test(extensions "extension modules cannot be built for ${WEFT_PYTHON}")
  return()
endif()

# package_folder(<variable> <package>): where Python has it. If nowhere, a skipped test says so.
function(package_folder result package)
  execute_process(COMMAND ${WEFT_PYTHON} -c "import ${package}; print(${package}.__path__[0])"
    OUTPUT_VARIABLE folder OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  if(NOT folder)
    add_skipped_test(extensions/${package} "${WEFT_PYTHON} lacks ${package}")
  endif()
  set(${result} ${folder} PARENT_SCOPE)
endfunction()

function(add_extension_test binder headers)
  Python_add_library(on_${binder} MODULE bindings.cpp)
  target_include_directories(on_${binder} SYSTEM PRIVATE ${headers})
  target_compile_definitions(on_${binder} PRIVATE WEFT_MODULE=on_${binder})
  target_compile_options(on_${binder} PRIVATE -O0 -fvisibility=hidden)
  target_link_libraries(on_${binder} PRIVATE weft::weft weft_warnings
    $<$<BOOL:${WEFT_BUILD_LIBRARY}>:weft::compiled>)
  add_test(NAME extensions/${binder}
    COMMAND ${WEFT_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/extension_test.py $<TARGET_FILE:on_${binder}>)
endfunction()

package_folder(nanobind nanobind)
if(nanobind)
  add_library(nanobind_runtime OBJECT ${nanobind}/src/nb_combined.cpp)
  target_include_directories(nanobind_runtime SYSTEM PRIVATE ${nanobind}/include
    ${nanobind}/ext/robin_map/include ${Python_INCLUDE_DIRS})
  target_compile_options(nanobind_runtime PRIVATE -std=c++17 -O0 -fPIC -fvisibility=hidden)
  add_extension_test(nanobind ${nanobind}/include)
  target_compile_definitions(on_nanobind PRIVATE WEFT_TEST_NANOBIND)
  target_link_libraries(on_nanobind PRIVATE nanobind_runtime)
endif()

package_folder(pybind11 pybind11)
if(pybind11)
  add_extension_test(pybind11 ${pybind11}/include)
endif()

find_path(WEFT_SYSTEM_PYBIND11 pybind11/pybind11.h)
if(WEFT_SYSTEM_PYBIND11)
  add_extension_test(system_pybind11 ${WEFT_SYSTEM_PYBIND11})
else()
  add_skipped_test(extensions/system_pybind11 "the system has no pybind11")
endif()

package_folder(builder scikit_build_core)
if(nanobind AND builder)
  add_test(NAME extensions/example COMMAND ${WEFT_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/example_test.py)
endif()
