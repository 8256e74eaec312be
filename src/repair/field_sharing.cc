#include "repair/field_sharing.h"

#include "base/digest.h"
#include "os/files.h"

namespace cuweld::repair {

Path FieldSharing::entry(const char* list, const Path& object) const {
  return folder_ / list / digest_of(object.native()).hex();
}

// Each side writes its own entry before it reads the other's, so at least one of two that race sees the other.
bool FieldSharing::note_reader(const Path& object) const {
  os::remove(entry("unfilled", object));
  (void)os::write_if_changed(entry("readers", object), "");
  const auto unfilled = os::list_directory(folder_ / "unfilled");
  if (unfilled.empty()) return false;
  for (const auto& filler : unfilled) os::remove(filler);
  os::touch(stamp());
  return true;
}

void FieldSharing::forget(const Path& object) const {
  for (const char* list : {"readers", "unfilled"}) os::remove(entry(list, object));
}

bool FieldSharing::note_filler(const Path& object) const {
  (void)os::write_if_changed(stamp(), "");
  (void)os::write_if_changed(entry("unfilled", object), "");
  if (os::list_directory(folder_ / "readers").empty()) return false;
  os::remove(entry("unfilled", object));
  return true;
}

}  // namespace cuweld::repair
