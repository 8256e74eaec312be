# cuda_compile(<variable> <file>... [STATIC | SHARED | MODULE] [OPTIONS <flag>...])
#
# Rules that compile the .cu files to objects, whose paths <variable> receives.
function(cuda_compile _cuweld_variable)
  _cuweld_compile(_cuweld_outputs cuda_compile OBJ "${ARGN}")
  set(${_cuweld_variable} "${_cuweld_outputs}" PARENT_SCOPE)
endfunction()
