# cuda_compile_cubin(<variable> <file>... [OPTIONS <flag>...])
#
# Rules that compile the .cu files to cubins, whose paths <variable> receives.
function(cuda_compile_cubin _cuweld_variable)
  _cuweld_compile(_cuweld_outputs cuda_compile_cubin CUBIN "${ARGN}")
  set(${_cuweld_variable} "${_cuweld_outputs}" PARENT_SCOPE)
endfunction()
