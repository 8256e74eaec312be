#include "plan/preprocessed.h"

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "plan/directives.h"
#include "plan/fatbin_source.h"
#include "plan/key.h"
#include "plan/make_rules.h"
#include "plan/ptxas_text.h"

namespace cuweld::plan {
namespace {

std::string bare(std::string_view text) { return read_preprocessed(text).bare_text; }

Probes probes_in(std::string_view source) {
  DirectiveReader reader;
  reader.read(source);
  return reader.probes();
}

}  // namespace

TEST(Preprocessed, LinesAndFileNamesAreNotCode) {
  EXPECT_EQ(bare("# 1 \"/a/x.cu\"\nint a;\n\n\nint b;\n"), bare("# 7 \"/b/x.cu\"\n  \nint a;\n# 40\nint b;\n"));
  EXPECT_NE(bare("# 1 \"x.h\" 1\nint a;\n"), bare("# 1 \"x.h\" 1 3\nint a;\n"));
}

TEST(Preprocessed, DisabledCodeIsNotCode) {
  EXPECT_EQ(bare("#if 0\n{ 1; }\n#if 1\n#endif\n2;\n#endif\nx"), bare("#if 0\n{ 3; }\n#endif\nx"));
  EXPECT_NE(bare("#if 0\n#else\na\n#endif\n"), bare("#if 0\n#else\nb\n#endif\n"));
}

RC_GTEST_PROP(Preprocessed, RawStringsSurviveWhole, ()) {
  const auto line = rc::gen::element<std::string>("", " ", "# 1 \"x\"", "# 2", "#if 0", "#endif", "a", "R\"(", ")\"");
  const std::string literal = "u8R\"tag(" + join(*rc::gen::container<Words>(line), "\n") + ")tag\"";
  const std::string text = "# 1 \"a.cu\"\nf(\"ERROR\",g(1));\nauto s = " + literal + ";\n\nint after;\n";
  RC_ASSERT(contains(bare(text), literal));
  RC_ASSERT(contains(flattened(text), literal));
  RC_ASSERT(bare(text).ends_with(";\nint after;\n"));
}

TEST(Preprocessed, FlatteningForgetsLines) {
  EXPECT_EQ(flattened("# 1 \"/a/x.cu\"\nint a;\n\nint b;\n"), flattened("# 5 \"/a/x.cu\"\nint a;\nint b;\n"));
}

TEST(Preprocessed, ListsTheFilesEntered) {
  const auto files = read_preprocessed(R"(# 0 "a.cu"
# 0 "<built-in>"
# 1 "/usr/x.h" 1 3 4
# 1 "say \"\303\251\".h" 1
# 9 "grammar.y"
# 1 "/usr/x.h" 1 3 4
)")
                         .dependencies;
  ASSERT_EQ(files.size(), 3);
  EXPECT_TRUE(files[1].is_system);
  EXPECT_EQ(files[2].path, "say \"é\".h");
}

TEST(Preprocessed, NotesWhatTheTextCannotShow) {
  const Roots roots("/work/tree", "");
  EXPECT_FALSE(read_preprocessed("# 1 \"/work/tree/a.cu\"\nset.include(x);", roots).traits.holds_root);
  EXPECT_TRUE(read_preprocessed("f(\"/work/tree/a.cu\");", roots).traits.holds_root);
  EXPECT_FALSE(read_preprocessed("set.include(x);").traits.assembler_reads);
  EXPECT_TRUE(read_preprocessed(R"(asm(".include \"x.s\"");)").traits.assembler_reads);
  EXPECT_TRUE(read_preprocessed("__builtin_source_location()").traits.reads_line);
}

TEST(Directives, AreFoundAsPeopleSaveThem) {
  const auto found = DirectiveReader().read(
      "\xEF\xBB\xBF#include \"a.h\"\r\n\t# include /* why */ <b//c.h> // note\r\n#include \\\r\n \"d.h\"\r\nx # "
      "include <no>");
  EXPECT_EQ(found.quoted, (Words{"a.h", "d.h"}));
  EXPECT_EQ(found.angled, Words{"b//c.h"});
  EXPECT_FALSE(found.computes_a_name);
  EXPECT_FALSE(DirectiveReader().read("#if __TIMESIZE == 64").is_volatile);
}

TEST(Directives, ProbesAreFollowedThroughWrappers) {
  const Probes probes = probes_in(
      "#if HAS(<a.h>) || ALIAS (\"b.h\")\n#define HAS(x) __has_include(x)\n#define ALIAS HAS\n"
      "#if defined(__has_include)\n");
  EXPECT_THAT(probes.angled, testing::ElementsAre("a.h"));
  EXPECT_THAT(probes.quoted, testing::ElementsAre("b.h"));
  EXPECT_FALSE(probes.unreadable);
  for (const auto* source :
       {"#if __has_include(NAME)", "#define HAS(x) __has_include(#x)", "#define HAS(x) __has_include(<x.h>)"}) {
    EXPECT_TRUE(probes_in(source).unreadable) << source;
  }
}

RC_GTEST_PROP(MakeRules, ReadingUndoesWriting, ()) {
  const auto name = rc::gen::nonEmpty(rc::gen::container<std::string>(rc::gen::element('a', ' ', '#', '$', '/')));
  const auto paths = *rc::gen::container<Words>(name);
  std::vector<Dependency> dependencies;
  for (const auto& path : paths) dependencies.push_back({.path = path});
  RC_ASSERT(prerequisites_in(render_rule({.target = "a.o", .escapes_fully = true}, dependencies)) == paths);
}

TEST(FatbinSource, HasOneSkeletonForAnyData) {
  const auto one =
      split_fatbin_source("asm(\n\".quad 1\\n\"\n);\nextern const unsigned long long fatbinData[1];\n").value();
  const auto two =
      split_fatbin_source("asm(\n\".quad 2\\n\"\n\".quad 3\\n\"\n);\nextern const unsigned long long fatbinData[2];\n")
          .value();
  EXPECT_EQ(one.skeleton, two.skeleton);
  EXPECT_EQ(two.data, ".quad 2\n.quad 3\n");
  EXPECT_EQ(with_fatbin_data("no placeholder", two.data), std::nullopt);
}

TEST(PtxasText, WarningsAreNotPartOfTheReport) {
  const auto output =
      separate_report("ptxas info    : Used 8 registers\nptxas warning : x\n    0 bytes stack frame, 0 bytes\n");
  EXPECT_EQ(output.rest, "ptxas warning : x\n");
  EXPECT_EQ(lines_of(output.report).size(), 2);
}

TEST(Key, FieldsCannotRunTogether) {
  EXPECT_NE(Key("k").add_all("w", {"ab", "c"}).digest(), Key("k").add_all("w", {"a", "bc"}).digest());
  EXPECT_EQ(differences(Key("k").add_all("flags", {"-O2", "-g"}), Key("k").add_all("flags", {"-O3", "-g"})),
            Words{"flags changed: added -O3; removed -O2"});
}

TEST(Roots, TheInnerRootWins) {
  const Roots here("/a", "/a/build");
  const Roots there("/b", "/elsewhere");
  EXPECT_EQ(there.local(here.portable_text("/a/x.h /a/build/y.h /abc/z.h")), "/b/x.h /elsewhere/y.h /abc/z.h");
  EXPECT_EQ(here.relative_name("/a/src/x.cu"), "src/x.cu");
}

}  // namespace cuweld::plan
