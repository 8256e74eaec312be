# cuda_add_cublas_to_target(<target>)
#
# Links the target with cublas.
function(cuda_add_cublas_to_target _cuweld_name)
  _cuweld_link(${_cuweld_name} "${CUDA_cublas_LIBRARY}")
endfunction()
