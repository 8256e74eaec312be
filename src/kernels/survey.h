// The kernels of a folder. A survey of a build folder is kept there, so that the next reads only what changed.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "base/result.h"
#include "base/text.h"
#include "kernels/contents.h"

namespace cuweld::kernels {

struct SurveyedFile {
  std::string stamp;  // Changes when the file does.
  int64_t modified_ns = 0;
  std::string source;  // Absolute, for the output of a recorded compile; empty for a linked binary.
  Contents contents;
};

struct Survey {
  int64_t taken_ns = 0;
  std::map<std::string, SurveyedFile> files;  // By absolute path.
};

std::string file_stamp(const Path& file);

// The nearest folder at or above `path` that cuweld has built in.
std::optional<Path> build_directory_of(const Path& path);
// The outputs of the recorded compiles that the build still has, and for separable code the binaries made of them.
Survey survey_build(const Path& build_directory, const Survey& previous);
Kernels kernels_of(const Survey& survey);

Path survey_file(const Path& build_directory);
// Empty if there is none, or it cannot be read.
Survey read_survey(const Path& build_directory);

// Of any file or folder. An error says why there are none; files of a folder that cannot be read go to `warnings`.
Result<Kernels> kernels_at(const Path& path, Words& warnings);

}  // namespace cuweld::kernels
