# cuda_build_clean_target()
#
# Makes the target clean_cuda_depends. The build tool keeps the dependencies now, so it has nothing to remove.
function(cuda_build_clean_target)
  if(NOT TARGET clean_cuda_depends)
    add_custom_target(clean_cuda_depends)
  endif()
endfunction()
