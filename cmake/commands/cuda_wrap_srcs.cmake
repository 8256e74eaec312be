# cuda_wrap_srcs(<target> OBJ|PTX|CUBIN|FATBIN <variable> <file>... [STATIC | SHARED | MODULE] [OPTIONS <flag>...])
#
# Rules that compile the .cu files with the definitions and include directories of <target>, which may be made later.
# <variable> receives the outputs.
function(cuda_wrap_srcs _cuweld_name _cuweld_format _cuweld_variable)
  set(_cuweld_arguments ${ARGN})
  list(FIND _cuweld_arguments PHONY _cuweld_phony)
  if(_cuweld_phony GREATER -1)
    list(REMOVE_AT _cuweld_arguments ${_cuweld_phony})
    set(_cuweld_no_target TRUE)
  endif()
  _cuweld_wrap(cuda_wrap_srcs ${_cuweld_name} ${_cuweld_format} "${_cuweld_arguments}")
  set(${_cuweld_variable} "${_cuweld_outputs}" PARENT_SCOPE)
  set(${_cuweld_name}_SEPARABLE_COMPILATION_OBJECTS "${_cuweld_separable_objects}" PARENT_SCOPE)
endfunction()
