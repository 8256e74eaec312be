# cuda_include_directories(<folder>...)
#
# Include directories for the .cu files of later calls only.
function(cuda_include_directories)
  set(_cuweld_folders ${CUDA_NVCC_INCLUDE_DIRS_USER})
  foreach(_cuweld_folder ${ARGN})
    if(NOT _cuweld_folder MATCHES "^[$]<")
      get_filename_component(_cuweld_folder "${_cuweld_folder}" ABSOLUTE)
    endif()
    list(APPEND _cuweld_folders "${_cuweld_folder}")
  endforeach()
  set(CUDA_NVCC_INCLUDE_DIRS_USER "${_cuweld_folders}" PARENT_SCOPE)
endfunction()
