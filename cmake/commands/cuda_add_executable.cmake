# cuda_add_executable(<target> <file>... [WIN32] [MACOSX_BUNDLE] [EXCLUDE_FROM_ALL] [OPTIONS <flag>...])
#
# A program whose .cu files the CUDA compiler builds, linked with the CUDA runtime.
function(cuda_add_executable _cuweld_name)
  _cuweld_begin_target(cuda_add_executable ${_cuweld_name} "${ARGN}")
  add_executable(${_cuweld_name} ${_cuweld_target_arguments})
  _cuweld_end_target(${_cuweld_name})
  set(${_cuweld_name}_SEPARABLE_COMPILATION_OBJECTS "${_cuweld_separable_objects}" PARENT_SCOPE)
  set(_generated_files "${_cuweld_outputs}" PARENT_SCOPE)
endfunction()
