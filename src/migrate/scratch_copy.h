// A copy of the source folder to configure and build, since many projects write into their sources when they do.
#pragma once

#include "base/result.h"

namespace cuweld::migrate {

// Makes the copy at `mirror` followed by the source's own absolute path, and returns that. What lies beside the
// source is linked, so that ../ still leads somewhere. So are large files, and build folders are left out.
Result<Path> copy_into(const Path& mirror, const Path& source);

}  // namespace cuweld::migrate
