# find_cuda_helper_libs(<name>)
#
# Sets the cache entry CUDA_<name>_LIBRARY to that library of the toolkit.
function(find_cuda_helper_libs _cuweld_name)
  _cuweld_find_named_library(${_cuweld_name})
endfunction()
