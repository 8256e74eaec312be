# cuda_link_separable_compilation_objects(<output> <target> <options> <objects>)
#
# A rule that device-links <objects> into the position-independent object <output>.
function(cuda_link_separable_compilation_objects _cuweld_output _cuweld_name _cuweld_options _cuweld_objects)
  if(_cuweld_objects)
    _cuweld_legacy_job(_cuweld_job cuda_link_separable_compilation_objects ${_cuweld_name} "" "${_cuweld_options}" "")
    _cuweld_device_link("${_cuweld_output}" "${_cuweld_job}" "${_cuweld_objects}")
  endif()
endfunction()
