# cuda_select_nvcc_arch_flags(<variable> [Auto | Common | All | <architecture>...])
#
# The -gencode flags for names such as Pascal and numbers such as 8.6, 9.0a or 12.0+PTX.
# <variable>_readable receives their names.
function(cuda_select_nvcc_arch_flags _cuweld_variable)
  set(_cuweld_record "")
  _cuweld_field(_cuweld_record names "${ARGN}")
  _cuweld_field(_cuweld_record list-file "${CMAKE_CURRENT_LIST_FILE}")
  foreach(_cuweld_list CUDA_KNOWN_GPU_ARCHITECTURES CUDA_COMMON_GPU_ARCHITECTURES CUDA_GPU_DETECT_OUTPUT)
    _cuweld_field(_cuweld_record ${_cuweld_list} "${${_cuweld_list}}")
  endforeach()
  _cuweld_ask(_cuweld_code select-architectures "${_cuweld_record}")
  cmake_language(EVAL CODE "${_cuweld_code}")
  set(${_cuweld_variable} ${_cuweld_flags} PARENT_SCOPE)
  set(${_cuweld_variable}_readable "${_cuweld_readable}" PARENT_SCOPE)
  set(${_cuweld_variable}_capabilities "${_cuweld_capabilities}" PARENT_SCOPE)
endfunction()
