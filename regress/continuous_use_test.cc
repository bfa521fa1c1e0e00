// What CI and nightly jobs use: baselines, aiming, pruning and merging.
#include "regress/command_line.h"

namespace bindsan {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

class ContinuousUse : public CommandLine {
 protected:
  std::string accept() const {
    return bindsan({"accept", "--out", out, "--baseline", file}).output;
  }

  CommandResult fuzz_afresh(const char* variant, const char* programs) const {
    fs::remove_all(out);
    return fuzz(target("status", variant) + Arguments{"--baseline", file}, programs);
  }

  size_t corpus_size() const { return list_files(out / "corpus", ".bsan").size(); }

  const fs::path file = folder.path() / "baseline.json";
};

TEST_F(ContinuousUse, BaselineFailsOnlyOnNewFindingsAndNamesTheFixed) {
  ASSERT_EQ(fuzz(target("status", "counts_elements")).exit_code, 1);
  EXPECT_THAT(accept(), HasSubstr("holds 1 accepted finding"));
  write_file(file, "\xEF\xBB\xBF" + read_file(file) + "\r\n");

  const CommandResult same = fuzz_afresh("counts_elements", "200");
  EXPECT_EQ(same.exit_code, 0);
  EXPECT_THAT(same.output,
              AllOf(HasSubstr("0 new findings, and 1 in the baseline"), Not(HasSubstr("fixed"))));
  EXPECT_EQ(report()["findings"][0]["accepted"], true);

  const CommandResult other = fuzz_afresh("returns_self", "3000");
  EXPECT_EQ(other.exit_code, 1);
  EXPECT_THAT(other.output, AllOf(HasSubstr("fixed: buffer-overflow in mica_tensor_read"),
                                  HasSubstr("double-ownership in mica_tensor_cast")));
  EXPECT_THAT(accept(), HasSubstr("holds 1 accepted finding"));
  EXPECT_THAT(read_file(file),
              AllOf(HasSubstr("double-ownership"), Not(HasSubstr("buffer-overflow"))));
}

TEST_F(ContinuousUse, FindingThatARunDoesNotReachIsNotCalledFixed) {
  fuzz(target("status", "counts_elements"));
  accept();
  for (const Arguments& aim :
       {Arguments{"--skip", "*_read"}, Arguments{"--only", "mica_bundle_create"}}) {
    fs::remove_all(out);
    fuzz(target("status", "counts_elements") + aim + Arguments{"--baseline", file}, "20");
    EXPECT_THAT(report()["fixed"], IsEmpty());
    EXPECT_THAT(accept(), HasSubstr("holds 1 accepted finding"));
  }
}

TEST_F(ContinuousUse, DamagedBaselineIsRefusedAndKept) {
  fuzz(target("status", "correct"), "100");
  for (const char* text :
       {"{", "[]", R"({"version": 2, "findings": []})",
        R"({"version": 1, "findings": [{"id": "../x", "kind": "leak", "function": "f"}]})"}) {
    write_file(file, text);
    const CommandResult result = bindsan({"accept", "--out", out, "--baseline", file});
    EXPECT_EQ(result.exit_code, 2);
    EXPECT_THAT(result.errors, HasSubstr("baseline.json: is not a list of findings"));
    EXPECT_EQ(read_file(file), text);
  }
}

TEST_F(ContinuousUse, OnlyAimsAndSkipNeverCalls) {
  const Arguments faulty = target("status", "counts_elements");
  EXPECT_EQ(fuzz(faulty + Arguments{"--skip", "*_read"}).exit_code, 0);
  EXPECT_THAT(report()["stats"].dump(), Not(HasSubstr("mica_tensor_read\"")));
  fs::remove_all(out);
  fuzz(faulty + Arguments{"--only", "*_{read,absent}"});
  EXPECT_THAT(findings(), ElementsAre("buffer-overflow mica_tensor_read"));
}

TEST_F(ContinuousUse, PruningKeepsTheCoverageAndTheUsersOwnPrograms) {
  const Arguments correct = target("status", "correct") + Arguments{"--jobs", "1"};
  fuzz(correct, "5000");
  const json succeeded = report()["stats"]["succeeded"];
  write_file(out / "corpus/mine.bsan", read_file(list_files(out / "corpus", ".bsan").front()));
  const size_t before = corpus_size();
  EXPECT_THAT(fuzz(correct + Arguments{"--prune"}, "10").errors, HasSubstr("not pruned"));
  EXPECT_GE(corpus_size(), before);
  fuzz(correct + Arguments{"--prune"});
  EXPECT_LT(corpus_size(), before);
  EXPECT_TRUE(fs::exists(out / "corpus/mine.bsan"));
  bindsan(Arguments{"replay", "--out", out, out / "corpus"} + target("status", "correct"));
  EXPECT_EQ(report()["stats"]["succeeded"], succeeded);
}

TEST_F(ContinuousUse, MergeJoinsFindingsCorporaAndCounts) {
  Arguments shards;
  uint64_t calls = 0;
  size_t largest_corpus = 0;
  for (const char* variant : {"counts_elements", "returns_self", "returns_self"}) {
    fuzz(target("status", variant));
    calls += report()["stats"]["calls"].get<uint64_t>();
    largest_corpus = std::max(largest_corpus, corpus_size());
    fs::rename(out, shards.emplace_back(folder.path() / std::to_string(shards.size())));
  }
  EXPECT_EQ(bindsan(Arguments{"merge", "--out", out} + shards + shards).exit_code, 1);
  EXPECT_THAT(findings(),
              ElementsAre("double-ownership mica_tensor_cast", "buffer-overflow mica_tensor_read"));
  const json merged = report();
  EXPECT_EQ(merged["stats"]["calls"], calls);
  EXPECT_GT(corpus_size(), largest_corpus);
  for (const char* field : {"program", "reproducer", "test"}) {
    const std::string path = merged["findings"][1][field];
    EXPECT_EQ(read_file(out / path), read_file(fs::path(shards[0]) / path));
  }
  accept();
  EXPECT_EQ(bindsan(Arguments{"merge", "--out", out, "--baseline", file} + shards).exit_code, 0);
  EXPECT_EQ(bindsan({"merge", "--out", out, folder.path() / "absent"}).exit_code, 2);
}

}  // namespace
}  // namespace bindsan
