// Bindings with state that outlives a program.
#include "regress/command_line.h"

namespace bindsan {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::UnorderedElementsAre;

class State : public CommandLine {};

TEST_F(State, ThreadThatStartsWithTheLibraryIsThereForEveryProgram) {
  const Arguments pool = built_target("extern \"C\" int ask(bool crashes);", R"(
      #include <semaphore>
      #include <thread>
      static std::binary_semaphore asked(0), answered(0);
      static int answer = (std::thread([] { for (;;) asked.acquire(), answered.release(); }).detach(), 0);
      extern "C" int ask(bool crashes) {
        asked.release();
        answered.acquire();
        return *(volatile int*)(crashes ? nullptr : &answer);
      })");
  fuzz(pool, "300");
  EXPECT_THAT(findings(), ElementsAre("null-dereference ask"));
  EXPECT_EQ(report()["stats"]["functions_ok"], 1);
}

TEST_F(State, CrashThatBuildsUpOverManyCallsIsReported) {
  const Arguments ring = built_target("extern \"C\" void push(float value);", R"(
      float ring[512];
      int used;
      extern "C" void push(float value) { ring[used++] = value; })");
  EXPECT_THAT(fuzz(ring).output, HasSubstr("and 501 more calls"));
  EXPECT_THAT(findings(), ElementsAre("buffer-overflow push"));
  EXPECT_EQ(bindsan(Arguments{"replay", "--out", out, out / "findings"} + ring).exit_code, 1);
}

TEST_F(State, LeakOfAConstructorNeitherHidesAnotherNorAccusesWhatItHolds) {
  const Arguments list = built_target(R"(
      extern "C" {
      struct list;
      list* list_new();
      void list_free(list* l);
      void list_grow(list* l);
      void list_sort(list* l);
      })",
                                      R"(
      #include <vector>
      struct list { std::vector<int>* items = new std::vector<int>; };
      extern "C" {
      list* list_new() { try { return new list; } catch (...) { return nullptr; } }
      void list_free(list* l) { delete l; }
      void list_grow(list* l) { try { l->items->push_back(1); } catch (...) {} }
      void list_sort(list*) { int* volatile scratch = new (std::nothrow) int; (void)scratch; }
      })");
  fuzz(list, "20000");
  EXPECT_THAT(findings(), UnorderedElementsAre("leak list_new", "leak list_sort"));
}

TEST_F(State, ObjectThatAFailedCallHasSpoiltIsOneFindingOfThatCall) {
  const std::string header = R"(
      extern "C" {
      struct box;
      const char* last_error();
      box* box_new();
      void box_free(box* b);
      void box_load(box* b, bool is_valid);
      int box_first(box* b);
      int box_last(box* b);
      })";
  const Arguments box = built_target(header, header + R"(
      #include <cstdlib>
      #include <utility>
      struct box { int own, *item; };
      static thread_local const char* error;
      const char* last_error() { return std::exchange(error, nullptr); }
      box* box_new() { auto* b = (box*)calloc(1, sizeof(box)); return b->item = &b->own, b; }
      void box_free(box* b) { free(b); }
      void box_load(box* b, bool is_valid) { if (!is_valid) b->item = nullptr, error = "not valid"; }
      int box_first(box* b) { return *b->item; }
      int box_last(box* b) { return -*b->item; })");
  EXPECT_THAT(fuzz(box).output, HasSubstr("after it has failed, box_"));
  EXPECT_THAT(findings(), ElementsAre("null-dereference box_load"));
}

TEST_F(State, LeakOfAConstructorDoesNotHideThoseOfFailedAllocations) {
  std::string header = "struct box; extern \"C\" { box* box_new(); void box_free(box* b);";
  std::string source = R"(
      struct box { int* item = new int; };
      extern "C" box* box_new() { try { return new box; } catch (...) { return nullptr; } }
      extern "C" void box_free(box* b) { delete b; })";
  std::vector<std::string> expected = {"leak box_new"};
  for (const std::string name : {"box_a", "box_b", "box_c", "box_d"}) {
    header += "void " + name + "(box* b);";
    source += "\nextern \"C\" void " + name +
              "(box*) { try { int* x = new int; delete new int; delete x; } catch (...) {} }";
    expected.push_back("leak " + name);
  }
  fuzz(built_target(header + "}", source) + Arguments{"--jobs", "1"}, "2000");
  EXPECT_THAT(findings(), testing::UnorderedElementsAreArray(expected));
}

}  // namespace
}  // namespace bindsan
