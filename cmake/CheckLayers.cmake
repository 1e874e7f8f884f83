# Fails if a source file includes a header of a later layer. Run with cmake -P.
cmake_minimum_required(VERSION 3.25)

set(layers
    runtime/support runtime/abi runtime/parallel runtime/model runtime/graph runtime/rules
    runtime/solve runtime/solve/reference runtime/solve/planar runtime/solve/optimise runtime/solve/sample
    runtime/link runtime/data runtime/learn
    compiler/front/sema compiler/front/formats compiler/plan compiler/explain compiler/plot compiler/lower
    compiler/codegen/ir compiler/codegen compiler/search compiler/query compiler/layer compiler/api
    compiler/driver python/native)

# The place in that list of the innermost layer that holds the file.
function(rank_of file result)
  set(rank -1)
  set(folder ${file})
  while(rank EQUAL -1 AND folder)
    cmake_path(GET folder PARENT_PATH folder)
    list(FIND layers "${folder}" rank)
  endwhile()
  if(rank EQUAL -1)
    message(FATAL_ERROR "${file} is in none of the layers that ${CMAKE_CURRENT_LIST_FILE} lists")
  endif()
  set(${result} ${rank} PARENT_SCOPE)
endfunction()

cmake_path(GET CMAKE_CURRENT_LIST_DIR PARENT_PATH root)
file(GLOB_RECURSE sources RELATIVE ${root} ${root}/runtime/*pp ${root}/compiler/*pp ${root}/python/*pp)
foreach(source IN LISTS sources)
  rank_of(${source} own)
  file(STRINGS ${root}/${source} lines REGEX "^#include \"(runtime|compiler)/")
  foreach(line IN LISTS lines)
    string(REGEX REPLACE "^#include \"([^\"]+)\".*" "\\1" header "${line}")
    rank_of(${header} used)
    if(used GREATER own OR (source MATCHES "^python/" AND header MATCHES "^compiler/driver/"))
      message(SEND_ERROR "${source} may not include ${header}, which is in a later layer")
    endif()
  endforeach()
endforeach()
