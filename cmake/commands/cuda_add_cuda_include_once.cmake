# cuda_add_cuda_include_once()
#
# Adds the toolkit's headers to the include directories of the current directory.
function(cuda_add_cuda_include_once)
  get_directory_property(_cuweld_folders INCLUDE_DIRECTORIES)
  list(FIND _cuweld_folders "${CUDA_TOOLKIT_INCLUDE}" _cuweld_position)
  if(_cuweld_position LESS 0)
    include_directories(${CUDA_INCLUDE_DIRS} "${CUDA_TOOLKIT_INCLUDE}")
  endif()
endfunction()
