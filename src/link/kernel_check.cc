#include "link/kernel_check.h"

#include <algorithm>

#include "binary/images.h"
#include "link/modules.h"

namespace cuweld::link {
namespace {

bool is_clang_object_with_kernels(const Object& object) {
  if (object.code != DeviceCode::clang_separable) {
    const auto ids = module_ids(object.data, module_data_prefix, true);
    if (object.code != DeviceCode::separable || ids.empty() || !ids.front().starts_with("_nv_")) return false;
  }
  return contains(object.data, "__device_stub__");
}

bool has_runnable_code(binary::Bytes linked) {
  const auto images = binary::embedded_images(linked);
  // What cannot be read is not held against the link.
  if (!images) return true;
  std::string buffer;
  return std::ranges::any_of(*images, [&](const binary::Image& image) {
    if (image.relocatable) return false;
    if (image.kind != binary::Image::Kind::cubin) return true;
    return contains(binary::section_name_table(binary::unpack(image, buffer).value_or("")), ".text.");
  });
}

}  // namespace

Result<> check_holds_kernels(const Session& session, const Selection& selection) {
  for (size_t i = 0; i < session.inputs.objects.size(); ++i) {
    const Object& object = session.inputs.objects[i];
    if (!selection.has(i) || !is_clang_object_with_kernels(object)) continue;
    const auto output = os::MappedFile::open(session.line.output);
    if (!output || has_runnable_code(output->bytes())) return {};
    os::remove(session.line.output);
    return fail(
        "{} would hold no kernels: the device code of {} was not linked; compile with -fgpu-rdc "
        "--offload-new-driver, and leave the device link to cuweld",
        session.line.output, session.inputs.label(object));
  }
  return {};
}

}  // namespace cuweld::link
