// Correct libraries with the conventions that real ones have, fuzzed with no profile.
#include "regress/inferred_conventions.h"

namespace bindsan {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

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

TEST_F(InferredConventions, FunctionThatOnlyTheHostDefinesIsNoFinding) {
  expect_clean(
      build("typedef int module;\nmodule host_read(); int add(int a); int pull(bool really);",
            "int add(int a) { return a / 2; } int pull(bool really) { return really ? host_read() "
            ": 0; }"),
      "2 of 2 functions called, 2 succeeded");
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

TEST_F(InferredConventions, ResultComesFirstAndAConstantHandleHasItsOwnTypedef) {
  expect_clean(build(R"(
      typedef struct desc* desc_t;
      typedef const struct desc* const_desc_t;
      typedef int64_t dims_t[4];
      void desc_create(desc_t* desc, int ndims, const dims_t dims);
      void desc_destroy(desc_t desc);
      int64_t desc_last(const_desc_t desc);)",
                     R"(
      struct desc { int64_t last; };
      void desc_create(desc_t* d, int n, const dims_t dims) {
        *d = static_cast<desc*>(malloc(sizeof(desc)));
        (*d)->last = n != 0 ? dims[n - 1] : 0;
      }
      void desc_destroy(desc_t d) { free(d); }
      int64_t desc_last(const_desc_t d) { return d->last; })"),
               "3 of 3 functions called, 3 succeeded");
}

TEST_F(InferredConventions, InitTakesNullAndAKernelTakesDataOfNoStatedLength) {
  expect_clean(build(R"(
      struct allocator { void* (*allocate)(size_t); };
      typedef struct pool* pool_t;
      /** @param with If this argument is NULL, malloc is used. */
      void nn_initialize(const allocator* with);
      void nn_negate(const float* input, float* output, pool_t threadpool);)",
                     R"(
      static float* sign;
      void nn_initialize(const allocator*) { static float minus = -1; sign = &minus; }
      void nn_negate(const float* in, float* out, pool_t) { for (int i = 0; i < 9; ++i) out[i] = *sign * in[i]; })"),
               "1 succeeded");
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
