// Correct libraries with the conventions that real ones have, fuzzed with no profile.
#include "regress/command_line.h"

namespace bindsan {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class InferredConventions : public CommandLine {
 protected:
  Arguments build(const std::string& declarations, const std::string& definitions) const {
    const std::string header =
        "#include <stddef.h>\n#include <stdint.h>\nextern \"C\" {\n" + declarations + "\n}\n";
    return built_target(header,
                        "#include <cstdlib>\n#include <cstring>\n#include <list>\n" + header +
                            "extern \"C\" {\n" + definitions + "\n}\n",
                        kFuzzingFlags);
  }

  CommandResult fuzz_alone(const Arguments& target) const {
    return fuzz(target + Arguments{"--jobs", "1"}, "2000");
  }

  // `counts` is as the summary has them.
  void expect_clean(const Arguments& target, const std::string& counts) const {
    const CommandResult result = fuzz_alone(target);
    EXPECT_EQ(result.exit_code, 0) << result.output << result.errors;
    EXPECT_THAT(findings(), IsEmpty());
    EXPECT_THAT(report()["questions"], IsEmpty());
    EXPECT_THAT(result.output, HasSubstr(counts));
  }

  // The library has one bug, which the reproducer must show by itself.
  void expect_reproducer(const Arguments& target, const std::string& finding) const {
    fuzz_alone(target);
    ASSERT_THAT(findings(), ElementsAre(finding));
    const fs::path source = out / report()["findings"][0].value("reproducer", "");
    const fs::path program = folder.path() / "reproducer";
    const CommandResult built = run_command(
        {toolchain_folder() / "bin/clang++", "-std=c++20", "-Wall", "-Werror", "-fsanitize=address",
         "-I", folder.path(), source, folder.path() / "libmine.so", "-o", program});
    ASSERT_EQ(built.exit_code, 0) << built.errors << read_file(source);
    EXPECT_THAT(run_command({program}).errors, HasSubstr("AddressSanitizer"));
  }
};

TEST_F(InferredConventions, TextBufferListOfStringsAndPointerToArray) {
  expect_clean(build(R"(
      /** \param[out] out_text Room for buffer_len bytes */
      void dump(int64_t buffer_len, int64_t* out_len, char* out_text);
      size_t measure(int fnum, const char** fname);
      typedef uint8_t guid[16];
      bool same(guid* a, guid* b);)",
                     R"(
      void dump(int64_t room, int64_t* length, char* text) {
        *length = 6;
        if (room >= 6) memcpy(text, "hello", 6);
      }
      size_t measure(int count, const char** names) {
        size_t sum = 0;
        while (count-- > 0) sum += strlen(names[count]);
        return sum;
      }
      bool same(guid* a, guid* b) { return memcmp(a, b, 16) == 0; })"),
               "3 of 3 functions called, 3 succeeded");
}

TEST_F(InferredConventions, PointerToArrayIsNoLongerThanDeclared) {
  expect_reproducer(build("typedef uint8_t guid[16]; int last(guid* id);",
                          "int last(guid* id) { return id[1][0]; }"),
                    "buffer-overflow last");
}

TEST_F(InferredConventions, VisibleStructsThatLiveInAnArena) {
  expect_clean(build(R"(
      struct arena;
      struct node { node* inputs[2]; int64_t size; };
      struct options { size_t mem_size; void* memory; /* If NULL, it is allocated. */ };
      arena* arena_open(options o);
      void arena_free(arena* a);
      node* new_leaf(arena* a, int64_t size);
      node* join(arena* a, node* left, node* right);
      int depth(const node* n);)",
                     R"(
      struct arena { std::list<node> nodes; };
      arena* arena_open(options) { return new (malloc(sizeof(arena))) arena; }
      void arena_free(arena* a) { a->~arena(), free(a); }
      static node* add(arena* a, node n) try { return &a->nodes.emplace_back(n); } catch (...) { return nullptr; }
      node* new_leaf(arena* a, int64_t size) { return add(a, {{}, size}); }
      node* join(arena* a, node* left, node* right) { return add(a, {{left, right}}); }
      int depth(const node* n) { return n->inputs[1] == nullptr ? 0 : 1 + depth(n->inputs[1]); })"),
               "5 of 5 functions called, 5 succeeded");
}

constexpr const char* kMatrix = R"(
    #define KIND_FLOAT32 (0)
    #define KIND_FLOAT64 (1)
    /** \param data_type KIND_FLOAT32 or KIND_FLOAT64 */
    char last_byte(const void* data, int data_type, int32_t nrow, int32_t ncol);)";

std::string reading_matrix(const std::string& element_size) {
  return R"(
      char last_byte(const void* data, int type, int32_t rows, int32_t columns) {
        const int64_t size = int64_t{rows} * columns * )" +
         element_size + R"(;
        return size > 0 ? static_cast<const volatile char*>(data)[size - 1] : 0;
      })";
}

TEST_F(InferredConventions, MatrixHasRowsTimesColumnsOfItsDtype) {
  expect_clean(build(kMatrix, reading_matrix("(type == KIND_FLOAT32 ? 4 : 8)")),
               "1 of 1 functions called, 1 succeeded");
  fs::remove_all(out);
  expect_reproducer(build(kMatrix, reading_matrix("8")), "buffer-overflow last_byte");
}

constexpr const char* kStatus = R"(
    struct Status;
    Status* NewStatus();
    void DeleteStatus(Status* s);
    int GetCode(const Status* s);
    const char* Message(const Status* s);
    void Work(int x, Status* status);
    void Refuse(int x, Status*);)";

constexpr const char* kStatusDefinitions = R"(
    struct Status { int code; };
    Status* NewStatus() { return new Status{}; }
    void DeleteStatus(Status* s) { delete s; }
    int GetCode(const Status* s) { return s->code; }
    const char* Message(const Status* s) { return s->code != 0 ? "not today" : ""; }
    void Refuse(int, Status* s) { s->code = 3; })";

TEST_F(InferredConventions, StatusObjectTellsFailureWithItsMessage) {
  const Arguments target =
      build(kStatus, kStatusDefinitions + std::string("void Work(int, Status*) {}"));
  expect_clean(target, "2 of 6 functions called, 1 succeeded");
  EXPECT_THAT(
      bindsan(Arguments{"replay", "--out", out, saved("p.bsan", "Refuse(1)")} + target).output,
      HasSubstr("not today"));
}

TEST_F(InferredConventions, ReproducerMakesTheStatusObject) {
  expect_reproducer(
      build(kStatus, kStatusDefinitions +
                         std::string("void Work(int x, Status* s) { s[x == 2].code = 0; }")),
      "buffer-overflow Work");
}

TEST_F(InferredConventions, NullIsFailure) {
  expect_clean(build("struct item; item* item_new(); item* item_load(); void item_free(item* i);",
                     R"(
      item* item_new() { return static_cast<item*>(malloc(1)); }
      item* item_load() { return nullptr; }
      void item_free(item* i) { free(i); })"),
               "3 of 3 functions called, 2 succeeded");
}

TEST_F(InferredConventions, BuilderIsFinishedOnceAndItsResultStaysInTheGraph) {
  expect_clean(build(R"(
      struct graph; struct draft; struct step;
      graph* graph_new();
      void graph_free(graph* g);
      draft* draft_new(graph* g);
      void draft_follow(draft* d, step* earlier);
      step* draft_finish(draft* d);
      long step_rank(step* s);)",
                     R"(
      struct step { step* older; step* earlier; graph* home; };
      struct graph { step* newest; };
      struct draft { step planned; };
      graph* graph_new() { return static_cast<graph*>(calloc(1, sizeof(graph))); }
      void graph_free(graph* g) {
        while (step* s = g->newest) g->newest = s->older, free(s);
        free(g);
      }
      draft* draft_new(graph* g) { return new (std::nothrow) draft{{.home = g}}; }
      void draft_follow(draft* d, step* earlier) { d->planned.earlier = earlier; }
      step* draft_finish(draft* d) {
        step* made = static_cast<step*>(malloc(sizeof(step)));
        *made = d->planned;
        delete d;
        made->older = made->home->newest;
        return made->home->newest = made;
      }
      long step_rank(step* s) { return s->earlier == nullptr ? 0 : 1 + step_rank(s->earlier); })"),
               "6 of 6 functions called, 6 succeeded");
}

TEST_F(InferredConventions, ErrorMessageSaysWhatToSet) {
  expect_clean(build(R"(
      struct job;
      const char* last_error();
      job* job_new();
      void job_free(job* j);
      void job_set(job* j, const char* key);
      void job_run(job* j);)",
                     R"(
      struct job { bool has_rate; };
      static thread_local const char* error;
      const char* last_error() { const char* was = error; error = nullptr; return was; }
      job* job_new() { return static_cast<job*>(calloc(1, sizeof(job))); }
      void job_free(job* j) { free(j); }
      void job_set(job* j, const char* key) { j->has_rate |= strcmp(key, "learning_rate") == 0; }
      void job_run(job* j) { if (!j->has_rate) error = "'learning_rate' is not set"; })"),
               "4 of 5 functions called, 4 succeeded");
}

TEST_F(InferredConventions, InitWithArgumentsComesFirst) {
  expect_reproducer(build("void lib_init(int n_threads); char lib_peek(bool further);", R"(
      static char* slots;
      void lib_init(int n_threads) { slots = static_cast<char*>(calloc(n_threads, 1)); }
      char lib_peek(bool further) { return slots[further]; })"),
                    "buffer-overflow lib_peek");
}

TEST_F(InferredConventions, FunctionTable) {
  expect_clean(build(R"(
      struct item;
      struct Table { item* (*NewItem)(); void (*ReleaseItem)(item* i); char (*Read)(item* i); };
      const Table* GetTable();)",
                     R"(
      const Table* GetTable() {
        static const Table table = {[] { return static_cast<item*>(calloc(1, 1)); },
                                    [](item* i) { free(i); }, [](item* i) { return *(char*)i; }};
        return &table;
      })"),
               "4 of 4 functions called, 4 succeeded");
}

TEST_F(InferredConventions, IndexThatCannotBeRefusedIsAQuestion) {
  const CommandResult result = fuzz_alone(build(R"(
      struct row;
      void row_abort(const char* why);
      row* row_new();
      void row_free(row* r);
      char row_get(row* r, int i);)",
                                                R"(
      void row_abort(const char*) { abort(); }
      row* row_new() { return static_cast<row*>(calloc(2, 1)); }
      void row_free(row* r) { free(r); }
      char row_get(row* r, int i) { return ((char*)r)[i]; })"));
  EXPECT_THAT(findings(), IsEmpty());
  EXPECT_THAT(result.output, HasSubstr("the caller must keep 'i' in range"));
}

constexpr const char* kCell = "struct cell; cell* cell_new(); void cell_free(cell* c);";
const std::string kCellCode = R"(
    struct cell { int value; };
    cell* cell_new() { return static_cast<cell*>(calloc(1, sizeof(cell))); }
    void cell_free(cell* c) { free(c); })";

TEST_F(InferredConventions, ArraysThatShareACountOrAreNamedForASize) {
  expect_clean(build(R"(
      float step(float* grad, float* hess, size_t len);
      size_t describe(int fnum, const char** fname, const char** ftype);
      int64_t volume(int64_t* size_data, int size_len, int64_t* output_size_data, int output_size_len);
      int64_t pad(char* mode_ptr, int mode_len);)",
                     R"(
      float step(float* g, float* h, size_t n) { return n > 0 ? g[n - 1] + h[n - 1] : 0; }
      size_t describe(int n, const char** a, const char** b) { return n > 0 ? strlen(a[n - 1]) + strlen(b[n - 1]) : 0; }
      int64_t volume(int64_t* a, int n, int64_t* b, int m) { return (n ? a[n - 1] : 0) ^ (m ? b[m - 1] : 0); }
      int64_t pad(char* mode, int n) { return n ? mode[n - 1] : 0; })"),
               "4 of 4 functions called, 4 succeeded");
}

TEST_F(InferredConventions, ReturnedHandlesAreTakenOnlyIfATrialFindsTheirEnd) {
  const Arguments target = build(
      std::string(kCell) + "cell** cell_split(cell* c); cell** cell_pair(cell* c);", kCellCode + R"(
      static cell** two(size_t room) {
        auto** all = static_cast<cell**>(calloc(room, sizeof(cell*)));
        return all[0] = cell_new(), all[1] = cell_new(), all;
      }
      cell** cell_split(cell*) { return two(3); }
      cell** cell_pair(cell*) { return two(2); })");
  expect_clean(target, "4 of 4 functions called, 4 succeeded");
  const fs::path profile = folder.path() / "inferred.toml";
  bindsan(Arguments{"scan", "--write-profile", profile} + target);
  EXPECT_THAT(read_file(profile),
              HasSubstr(R"("cell_split", param = "return", length = "terminator")"));
  EXPECT_THAT(read_file(profile), HasSubstr(R"("cell_pair", param = "return", as = "address")"));
}

TEST_F(InferredConventions, FunctionThatOnlyTheHostDefinesIsNoFinding) {
  expect_clean(
      build("typedef int module;\nmodule host_read(); int add(int a); int pull(bool really);",
            "int add(int a) { return a / 2; } int pull(bool really) { return really ? host_read() "
            ": 0; }"),
      "2 of 2 functions called, 2 succeeded");
}

TEST_F(InferredConventions, OutputsThatAreReadAreAQuestion) {
  const CommandResult result = fuzz_alone(
      build(std::string(kCell) + "int mark(cell** outputs, int noutputs);",
            kCellCode + "int mark(cell** all, int n) { return n > 0 ? all[0]->value : 0; }"));
  EXPECT_THAT(findings(), IsEmpty());
  EXPECT_THAT(result.output, HasSubstr(R"(param = "outputs", pointer = "array")"));
}

TEST_F(InferredConventions, CrashBesideOutputsThatAreOnlyWrittenIsAFinding) {
  fuzz_alone(build(
      std::string(kCell) + "int mark(cell** outputs, int noutputs, bool twice);",
      kCellCode + "int mark(cell**, int, bool twice) { return twice ? *(volatile int*)0 : 0; }"));
  EXPECT_THAT(findings(), ElementsAre("null-dereference mark"));
}

TEST_F(InferredConventions, OverrunOfAGuessedLengthIsAQuestionHoweverFarItGoes) {
  const CommandResult result = fuzz_alone(
      build("void wipe(int* values, int up_to, bool all);",
            "void wipe(int* v, int, bool all) { for (volatile int* p = v; all;) *p++ = 0; }"));
  EXPECT_THAT(findings(), IsEmpty());
  EXPECT_THAT(result.output, HasSubstr("the rule for 'values' of wipe is a guess"));
}

TEST_F(InferredConventions, ObjectIsRunAfterItsDataIsSetByName) {
  fuzz(build(R"(
      struct table; struct learner;
      const char* last_error();
      table* table_new(int nrows);
      void table_free(table* t);
      /** \param field Can be weight, group, label */
      void table_set(table* t, const char* field, int nrows);
      learner* learner_new(table* t);
      void learner_free(learner* l);
      void learner_update(learner* l);
      void learner_predict(learner* l);)",
             R"(
      struct table { int rows; bool has_labels; };
      struct learner { bool has_labels, has_learnt; };
      static thread_local const char* error;
      const char* last_error() { const char* last = error; return error = nullptr, last; }
      table* table_new(int rows) { auto* t = (table*)calloc(1, sizeof(table)); return t->rows = rows, t; }
      void table_free(table* t) { free(t); }
      void table_set(table* t, const char* field, int rows) {
        if (rows != t->rows || rows < 20 || strcmp(field, "label") != 0) error = "refused";
        else t->has_labels = true;
      }
      learner* learner_new(table* t) { auto* l = (learner*)calloc(1, sizeof(learner)); return l->has_labels = t->has_labels, l; }
      void learner_free(learner* l) { free(l); }
      void learner_update(learner* l) { l->has_learnt = l->has_labels; }
      void learner_predict(learner* l) { if (l->has_learnt) *(volatile int*)0 = 0; })") +
           Arguments{"--jobs", "1"},
       "30000");
  EXPECT_THAT(findings(), ElementsAre("null-dereference learner_predict"));
}

TEST_F(InferredConventions, ScanNamesWhatHoldsBackTheMostFunctions) {
  const Arguments target =
      build("struct pool; void drain(pool* p); void fill(pool* p); void ping();",
            "void drain(pool*) {} void fill(pool*) {} void ping() {}");
  EXPECT_THAT(bindsan(Arguments{"scan"} + target).output,
              HasSubstr("blocker  nothing makes a pool, which holds back drain and 1 more\n"));
}

}  // namespace
}  // namespace bindsan
