# cuda_add_cufft_to_target(<target>)
#
# Links the target with cufft.
function(cuda_add_cufft_to_target _cuweld_name)
  _cuweld_link(${_cuweld_name} "${CUDA_cufft_LIBRARY}")
endfunction()
