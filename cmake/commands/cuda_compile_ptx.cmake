# cuda_compile_ptx(<variable> <file>... [OPTIONS <flag>...])
#
# Rules that compile the .cu files to PTX files, whose paths <variable> receives.
function(cuda_compile_ptx _cuweld_variable)
  _cuweld_compile(_cuweld_outputs cuda_compile_ptx PTX "${ARGN}")
  set(${_cuweld_variable} "${_cuweld_outputs}" PARENT_SCOPE)
endfunction()
