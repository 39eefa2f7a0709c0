# Smoke tests of the train example, on a table that no straight line can classify: the points of a
# grid, labelled by whether their coordinates have the same sign.
set(rows "x,y,signs,constant\n")
foreach(x RANGE 2 9)
  foreach(y RANGE 2 9)
    string(APPEND rows "${x},${y}00,same,1\n-${x},${y}00,mixed,1\n${x},-${y}00,mixed,1\n-${x},-${y}00,same,1\n")
  endforeach()
endforeach()

# add_train_test(<name> <the table's text> <expected output> <arguments>...)
function(add_train_test name text expected)
  set(table ${CMAKE_CURRENT_BINARY_DIR}/${name}.csv)
  file(CONFIGURE OUTPUT ${table} CONTENT "${text}")
  add_test(NAME programs/${name} COMMAND train ${table} ${ARGN})
  set_tests_properties(programs/${name} PROPERTIES PASS_REGULAR_EXPRESSION "${expected}")
endfunction()

add_train_test(train "${rows}" "2 classes of column 'signs' from 3 features.*accuracy: 100.0%" --label signs)
add_train_test(train_one_class "${rows}" "column 'constant' has only one class" --skip-text)
add_train_test(train_gap "${rows}3,,same,1\n" "line 258 has no finite number in column 'y'" --label signs)
add_train_test(train_no_label "${rows}3,400,,1\n" "line 258 has no label in column 'signs'" --label 2)
