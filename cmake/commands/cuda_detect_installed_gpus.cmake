# cuda_detect_installed_gpus(<variable>)
#
# The compute capabilities of this machine's GPUs, such as 8.6; without one, the toolkit's oldest with +PTX.
function(cuda_detect_installed_gpus _cuweld_variable)
  cuda_select_nvcc_arch_flags(_cuweld_unused Auto)
  set(${_cuweld_variable} ${_cuweld_unused_capabilities} PARENT_SCOPE)
endfunction()
