#include "kernels/json.h"
#include "os/environment.h"
#include "os/files.h"

namespace cuweld::kernels {

Result<std::string> html_text(const Report& report) {
  const Path folder = os::share_directory() / "kernels";
  CUWELD_TRY(std::string page, os::read_file(folder / "page.html"));
  CUWELD_TRY(const std::string script, os::read_file(folder / "page.js"));
  CUWELD_TRY(const std::string style, os::read_file(folder / "page.css"));
  page = replace_all(replace_all(page, "@STYLE@", style), "@SCRIPT@", script);
  // Without a "<", no name can end the element that holds the data. The script shows names only as text.
  return replace_all(page, "@DATA@", replace_all(page_json_text(report), "<", "\\u003c"));
}

}  // namespace cuweld::kernels
