// What a launcher and cuweld-remote say to each other. The two are installed together, so this is no stored format.
#pragma once

#include "base/encoding.h"
#include "store/remote_settings.h"

namespace cuweld::store {

// Compressed, for all that one lookup downloads, and for one upload.
constexpr uint64_t remote_size_limit = 256'000'000;
// A list of digests that writers add to, newest first. Where a server will not replace one, the next page takes over.
constexpr size_t list_length_limit = 16;
constexpr size_t list_page_limit = 8;
constexpr uint64_t list_size_limit = 64'000;
inline Digest page_of(const Digest& list, size_t page) { return digest_of(encoded(list) + encoded(page)); }

// A transfer is given this long for each byte, on top of the timeout: 1 MB a second.
constexpr int64_t byte_allowance_ns = 1000;

struct Greeting {
  std::string version = CUWELD_VERSION;
  RemoteSettings settings;
  std::string state_folder;

  static void fields(auto& self, auto& each) { each(self.version, self.settings, self.state_folder); }
};

// The first byte of every later message.
enum class Ask : char { get, put, add_to_list, execute, cancel, check_cache, check_executor, finish };

struct Envelope {
  uint64_t number = 0;  // An answer has its question's.
  std::string error;
  std::string body;

  static void fields(auto& self, auto& each) { each(self.number, self.error, self.body); }
};

struct Lookup {
  std::vector<Digest> keys;
  uint64_t size_limit = 0;

  static void fields(auto& self, auto& each) { each(self.keys, self.size_limit); }
};

struct Found {
  std::map<Digest, std::string> entries;  // Packed, and not checked yet.
  int64_t waited_ns = 0;                  // Beyond the allowance for their bytes.

  static void fields(auto& self, auto& each) { each(self.entries, self.waited_ns); }
};

struct Upload {
  Digest key;
  std::string bytes;  // A packed entry; for a list, the digest to add.

  static void fields(auto& self, auto& each) { each(self.key, self.bytes); }
};

struct FarmInput {
  std::string file;  // On this machine.
  Digest digest;
  bool is_executable = false;

  static void fields(auto& self, auto& each) { each(self.file, self.digest, self.is_executable); }
};

// Paths on the worker are of the form FOLDER/NAME.
struct FarmAction {
  Words words;
  std::map<std::string, std::string> environment;
  std::map<std::string, FarmInput> inputs;
  Words outputs;

  static void fields(auto& self, auto& each) { each(self.words, self.environment, self.inputs, self.outputs); }
};

struct FarmResult {
  int status = 0;
  std::string out;
  std::string err;
  std::map<std::string, std::string> files;  // Only those of the action's outputs that were written.
  int64_t duration_ns = 0;                   // On the worker; 0 if it does not say.

  static void fields(auto& self, auto& each) { each(self.status, self.out, self.err, self.files, self.duration_ns); }
};

}  // namespace cuweld::store
