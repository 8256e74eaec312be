# cuda_add_library(<target> <file>... [STATIC | SHARED | MODULE] [EXCLUDE_FROM_ALL] [OPTIONS <flag>...])
#
# A library whose .cu files the CUDA compiler builds, linked with the CUDA runtime.
function(cuda_add_library _cuweld_name)
  _cuweld_begin_target(cuda_add_library ${_cuweld_name} "${ARGN}")
  add_library(${_cuweld_name} ${_cuweld_target_arguments})
  _cuweld_end_target(${_cuweld_name})
  set(${_cuweld_name}_SEPARABLE_COMPILATION_OBJECTS "${_cuweld_separable_objects}" PARENT_SCOPE)
  set(_generated_files "${_cuweld_outputs}" PARENT_SCOPE)
endfunction()
