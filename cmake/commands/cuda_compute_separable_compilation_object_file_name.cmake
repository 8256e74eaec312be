# cuda_compute_separable_compilation_object_file_name(<variable> <target> <objects>)
#
# The path for the device link of <objects>; empty if there are none.
function(cuda_compute_separable_compilation_object_file_name _cuweld_variable _cuweld_name _cuweld_objects)
  _cuweld_configuration_folder(_cuweld_folder)
  set(_cuweld_folder "${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${_cuweld_name}.dir/${_cuweld_folder}")
  if(_cuweld_objects)
    set(${_cuweld_variable} "${_cuweld_folder}${_cuweld_name}_intermediate_link.o" PARENT_SCOPE)
  else()
    set(${_cuweld_variable} "" PARENT_SCOPE)
  endif()
endfunction()
