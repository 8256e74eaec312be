# cuda_compile_fatbin(<variable> <file>... [OPTIONS <flag>...])
#
# Rules that compile the .cu files to fatbins, whose paths <variable> receives.
function(cuda_compile_fatbin _cuweld_variable)
  _cuweld_compile(_cuweld_outputs cuda_compile_fatbin FATBIN "${ARGN}")
  set(${_cuweld_variable} "${_cuweld_outputs}" PARENT_SCOPE)
endfunction()
