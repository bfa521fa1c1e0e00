#include <gtest/gtest.h>

#include <algorithm>

#include "harness/api/given_files.h"
#include "harness/generator/content/containers.h"
#include "harness/generator/content/content_mutator.h"
#include "harness/program/file_value.h"
#include "harness/support/process.h"
#include "harness/support/protobuf.h"

namespace bindsan {
namespace {

TEST(Containers, ZipStaysValidWhenItsEntriesGrow) {
  const TemporaryFolder folder;
  const std::string path = folder.path() / "a.zip";
  const auto python = [&](const std::string& code) {
    return run_command({"/usr/bin/env", "python3", "-c", "import sys, zipfile\n" + code, path});
  };
  python(R"(
with zipfile.ZipFile(sys.argv[1], "w") as z:
    z.writestr("packed", "a" * 50, zipfile.ZIP_DEFLATED)
    z.writestr("stored", "b" * 50))");
  std::string bytes = read_file(path);
  Random random(1);
  for (int i = 0; i < 20; ++i)
    ASSERT_TRUE(mutate_zip(bytes, random, [](std::string& entry) { entry += '!'; }));
  write_file(path, bytes);
  const CommandResult read = python(R"(
z = zipfile.ZipFile(sys.argv[1])
both = [z.read(name) for name in z.namelist()]
print(sum(map(len, both)), all(entry.endswith(b"!") for entry in both)))");
  EXPECT_EQ(read.output, "120 True\n") << read.errors;

  for (size_t size = 0; size < bytes.size(); ++size) {
    std::string damaged = bytes;
    damaged[size] = '\xff';
    mutate_zip(damaged, random, [](std::string& entry) { entry.clear(); });
    damaged = bytes.substr(0, size);
    mutate_zip(damaged, random, [](std::string& entry) { entry.clear(); });
  }
}

TEST(Containers, ProtobufStaysValidWhenAnInnerStringGrows) {
  using protobuf::message;
  const std::string longer(200, '\xff');
  const std::string original = message(7, message(1, "\xff") + protobuf::number(2, 5));
  const std::string grown = message(7, message(1, longer) + protobuf::number(2, 5));
  Random random(1);
  int times_grown = 0;
  for (int i = 0; i < 100; ++i) {
    std::string bytes = original;
    ASSERT_TRUE(mutate_protobuf(bytes, random, [&](std::string& text) { text = longer; }));
    EXPECT_TRUE(bytes.empty() || !protobuf::fields_of(bytes).empty());
    times_grown += bytes == grown ? 1 : 0;
  }
  EXPECT_GT(times_grown, 20);
}

TEST(Content, LargeMutantIsHeldAsEditsThatGiveItBack) {
  Api api;
  api.given_files = {given_file("large", std::string(kLargestInlineFile * 2, 'a'))};
  const Value original = unchanged_file(api, 0);
  Random random(1);
  for (int i = 0; i < 200; ++i) {
    std::string bytes = file_bytes(api, original);
    mutate_bytes(bytes, /*keeps_size=*/i % 2 == 0, {}, random);
    const std::optional<Value> mutant = mutated_file(api, original, bytes);
    ASSERT_TRUE(mutant);
    ASSERT_EQ(file_bytes(api, *mutant), bytes);
  }
}

TEST(Content, MutatedStringIsTextAndNamesNoPath) {
  Api api;
  api.functions = {{.params = {{.type = {.kind = Kind::String}}}}};
  const Clues clues{.word = [](Random& /*random*/) { return "../etc"; }};
  Random random(1);
  for (int i = 0; i < 2000; ++i) {
    Call call{.function = 0, .args = {Value::of_text("a.b c.0")}};
    if (!mutate_content(api, call, 0, clues, random)) continue;
    const std::string& text = call.args[0].text;
    ASSERT_TRUE(text.find('/') == std::string::npos && text.find("..") == std::string::npos)
        << text;
    ASSERT_TRUE(std::ranges::all_of(text, [](char c) { return c > 0; }));
  }
}

}  // namespace
}  // namespace bindsan
