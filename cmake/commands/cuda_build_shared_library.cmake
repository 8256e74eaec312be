# cuda_build_shared_library(<variable> <argument>...)
#
# SHARED or STATIC, as BUILD_SHARED_LIBS says; empty if the arguments name the library's type.
function(cuda_build_shared_library _cuweld_variable)
  if(";${ARGN};" MATCHES ";(STATIC|SHARED|MODULE);")
    set(${_cuweld_variable} "" PARENT_SCOPE)
  elseif(BUILD_SHARED_LIBS)
    set(${_cuweld_variable} SHARED PARENT_SCOPE)
  else()
    set(${_cuweld_variable} STATIC PARENT_SCOPE)
  endif()
endfunction()
